#!lua
-- Makes a single-use join code.
--   args: digest, lifetime_ms, once?
--   returns: the code's record, and whether the call was a repeat
--   refuses: too_many_join_codes

local first_id = once.recall()
if first_id then return { join_code = credentials.get(first_id), repeated = true } end

local pending = keys.join_codes(workspace.id)
check_limit('too_many_join_codes', 'join_code_limit', read('ZCOUNT', pending, now + 1, '+inf') + 1,
  'Too many join codes are waiting to be used; revoke one first.')

write('ZREMRANGEBYSCORE', pending, '-inf', now)
local code = credentials.issue(args.digest,
  { kind = 'join_code', workspace_id = workspace.id, expires_at = now + args.lifetime_ms })
once.remember(code.id)
return { join_code = code }
