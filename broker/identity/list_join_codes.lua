#!lua flags=no-writes
-- The join codes that can still be used.

local ids = read('ZRANGE', keys.join_codes(workspace.id), now + 1, '+inf', 'BYSCORE')
return { join_codes = map(ids, credentials.get) }
