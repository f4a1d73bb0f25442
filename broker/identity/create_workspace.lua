#!lua
-- Makes a workspace and its owner's key. For the operator.
--   args: name, allow_private_urls, digest
--   refuses: name_taken

if workspaces.named(args.name) then
  refuse('name_taken', ("A workspace named '%s' already exists."):format(args.name))
end

local id = new_id()
write('HSET', keys.workspace_names, args.name:lower(), id)
return workspaces.create({
  id = id,
  name = args.name,
  allow_private_urls = args.allow_private_urls,
  credential_id = credentials.issue(args.digest, { kind = 'owner', workspace_id = id }).id,
  created_at = now,
})
