#!lua flags=allow-oom
-- Withdraws a join code that nobody has used.
--   args: id
--   refuses: not_found, join_code_not_pending

local code = credentials.get(args.id)
if not code or code.kind ~= 'join_code' or code.workspace_id ~= workspace.id then
  refuse('not_found', 'No join code has that id. List the pending ones to find it.')
end
if code.used_at then
  refuse('join_code_not_pending', 'That join code was already used. Revoke its agent instead.',
    { agent_id = code.used_by })
end
return credentials.update(code, { revoked_at = code.revoked_at or now })
