#!lua flags=allow-oom
-- Due work: returns the lapsed leases of inboxes, and sets each one's row to its next lapse.
--   args: ids (agents)

for _, id in ipairs(args.ids) do
  leases.return_lapsed(id)
  due.set('leases', id, leases.next_lapse(id))
end
