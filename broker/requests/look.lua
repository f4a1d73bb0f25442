#!lua flags=allow-oom
-- A request, for either party or the owner. Looking is not waiting, so it never counts in a deadlock.
--   args: id
--   returns: the request; parks while it is pending
--   refuses: not_found

local request = requests.get(messages.visible(args.id).id)
if not request then refuse('not_found', 'That id is a plain message, not a request.') end
if me and request.from_id == me.id then return requests.collect(request) end

requests.expire_if_overdue(request)
if request.status == 'pending' then hints.park(request.id, request.deadline_at) end
return requests.view(request)
