records.define(agents, keys.agent, function(agent)
  if agent.revoked_at then return {} end
  local places = { [keys.agents(agent.workspace_id)] = agent.created_at }
  for _, role in ipairs(agent.roles) do
    places[keys.role(agent.workspace_id .. ':' .. role)] = agent.created_at
  end
  return places
end)

-- What others call this agent, which also works as its address.
function agents.label(agent)
  return agent.name or 'agent:' .. agent.id
end

function agents.check_name_is_free(name)
  if read('HEXISTS', keys.agent_names(workspace.id), name:lower()) == 1 then
    refuse('name_taken', ("An agent named '%s' already exists here. Choose another name."):format(name))
  end
end

-- Gives the agent a new key. Its old one stops working.
function agents.issue_key(agent, digest)
  if agent.credential_id then credentials.delete(credentials.get(agent.credential_id)) end
  local issued = credentials.issue(
    digest, { kind = 'agent', workspace_id = agent.workspace_id, agent_id = agent.id })
  agents.update(agent, { credential_id = issued.id })
end

function agents.view(agent)
  return merged(merged(agent, watchers.view(agent)), {
    presence = presences.of(agent.id),
    wake_budget = agent.wake_budget or limits.wake_budget,
    label = agents.label(agent),
    active_at = tallies.get(agent.id).active_at,
    catalog_fields = read('HGETALL', keys.catalog(agent.id)),
  })
end
