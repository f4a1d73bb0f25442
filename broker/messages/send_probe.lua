#!lua
-- Stores a probe: a waking message that shows whether an agent is reachable.
--   args: agent, once?
--   returns: its receipt

local first = once.recall()
if first then return first end

local probe = notices.send(addresses.agent(args.agent), {
  kind = 'probe',
  wake = true,
  body = 'This is a test from the owner of your workspace. It needs no reply.',
})
local receipt = sending.receipt(probe)
contents.remember_once(probe.content_id, receipt)
return receipt
