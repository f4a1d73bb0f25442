#!lua flags=allow-oom
-- A hook's report of what its agent is doing, and whether the hook should tell it of mail.
--   args: presence, launched, announce? ('unread': of anything unread; 'waking': only of waking
--         mail that it has not been told of, which then keeps its turn going)

if args.announce then inboxes.settle(me.id) end
local bell = bells.get(me.id)
local reoffered = bells.first_reoffered(bell)
local announce = false
if args.announce == 'unread' then
  announce = reoffered ~= nil or read('ZCARD', keys.unread(me.id)) > 0
elseif args.announce == 'waking' then
  announce = reoffered ~= nil or bells.first_untold(bell) ~= nil
end

local presence = announce and args.announce == 'waking' and 'busy' or args.presence
-- Outside a turn no model reads the hook's words, so the agent still needs its wake.
if announce and presence == 'busy' then bells.tell(bell, tallies.get(me.id).seq, bell.offers) end
presences.report_by_hook(me.id, presence)

if args.launched and deliveries.wakes(me.delivery) and agenda.has_work(me.id) then
  bells.update(bell, { launched = true })
  wakes.ring(me, now)
end
return { announce = announce, lapsed = announce and reoffered ~= nil and reoffered.read_at ~= nil }
