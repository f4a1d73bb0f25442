#!lua
-- Changes an agent's profile. A `false` clears its field.
--   args: agent, changes

local agent = agents.update(addresses.agent(args.agent), args.changes)
-- A higher concurrency may let a queued request through.
hints.send(agent.id)
if args.changes.wake_budget then wakes.reconsider(agent.id) end
return agents.view(agent)
