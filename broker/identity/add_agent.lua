#!lua
-- Makes an agent and its key, for an owner or for a join code, which this uses up.
--   args: profile, digest, delivery?, auth_json?, once?
--   returns: the agent, and whether the call was a repeat, in which case the key was not stored
--   refuses: name_taken, idempotency_conflict

local first_id = once.recall()
if first_id then return { agent = agents.view(agents.get(first_id)), repeated = true } end

local name = args.profile.name
if name then agents.check_name_is_free(name) end

local agent = agents.create(
  merged(args.profile, { id = new_id(), workspace_id = workspace.id, created_at = now }))
agents.issue_key(agent, args.digest)
tallies.start(agent.id)
bells.start(agent.id)
if args.delivery then deliveries.set(agent, args.delivery, args.auth_json) end
agents.take_name(agent)
if credential.kind == 'join_code' then
  credentials.update(credential, { used_at = now, used_by = agent.id })
end
once.remember(agent.id)
return { agent = agents.view(agent) }
