#!lua flags=allow-oom
-- Gives a workspace a new owner key; the old one stops working. For the operator.
--   args: name, digest
--   refuses: not_found

local target = workspaces.named(args.name)
if not target then
  refuse('not_found', ("No workspace is named '%s'."):format(args.name), nil,
    args.name, read('HRANDFIELD', keys.workspace_names, 1000))
end

credentials.delete(credentials.get(target.credential_id))
local issued = credentials.issue(args.digest, { kind = 'owner', workspace_id = target.id })
return workspaces.update(target, { credential_id = issued.id })
