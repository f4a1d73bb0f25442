#!lua
-- Opens a request and begins the caller's wait.
--   args: to, content, deadline_ms, wait_ms? (absent if the caller does not wait at all), once?
--   returns: the request; parks while it is pending
--   refuses: agent_not_found, invalid_recipient, deadlock, too_large, inbox_full, rate_limited,
--            idempotency_conflict

local first_id = once.recall()
if first_id then
  local request = requests.get(first_id)
  if not args.wait_ms then return requests.view(request) end
  deadlocks.resume(request, args.wait_ms)
  return requests.collect(request)
end

local recipient = addresses.one(args.to)
contents.check_size(args.content, 'request_limit')
if args.wait_ms or recipient == me then deadlocks.check(recipient.id) end
admission.check({ recipient })

admission.charge({ recipient })
local content_id = contents.create(args.content)
local request = requests.open(recipient, content_id, args.deadline_ms, { takes_turn = true })
contents.remember_once(content_id, request.id)
if args.wait_ms then deadlocks.note_wait(request, args.wait_ms) end
return requests.collect(request)
