#!lua flags=no-writes
-- The workspace's invites or customer links that have not ended. For the owner.
--   args: kind

local ids = read('ZRANGE', keys.tickets(workspace.id .. ':' .. args.kind), now + 1, '+inf', 'BYSCORE')
return { tickets = map(map(ids, tickets.get), tickets.view) }
