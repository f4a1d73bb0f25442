records.define(workspaces, keys.workspace)

function workspaces.named(name)
  local id = read('HGET', keys.workspace_names, name:lower())
  return id and workspaces.get(id) or nil
end
