#!lua flags=allow-oom
-- Removes a checkin for good. For the workspace's owner.
--   args: id
--   refuses: checkin_not_found

local checkin = checkins.find(args.id)
due.set('checkin', checkin.id, nil)
if checkin.once_key then write('DEL', checkin.once_key) end
checkins.delete(checkin)
