#!lua flags=no-writes
-- A message's stamps, and the facts that explain where it stands. Shows no content.
--   args: id
--   refuses: not_found

local message = messages.visible(args.id)
return {
  envelope = merged(message, { woken_at = bells.woken_at(message) }),
  outlook = wakes.outlook(message),
  push = pushes.get(message.id),
  now = now,
  request_status = message.kind == 'request' and requests.status(requests.get(message.id)) or nil,
  requests_ahead = turns.ahead_of(message),
}
