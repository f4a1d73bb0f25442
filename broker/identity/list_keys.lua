#!lua flags=no-writes
-- The join codes or watcher keys that can still be used.
--   args: kind

local ids = read('ZRANGE', keys.issued(workspace.id .. ':' .. args.kind), now + 1, '+inf', 'BYSCORE')
return { keys = map(ids, credentials.get) }
