#!lua
-- Changes the caller's own name or roles. An empty name releases it.
--   args: name?, roles?
--   refuses: name_taken

local name = args.name ~= '' and args.name
if name and name:lower() ~= (me.name or ''):lower() then agents.check_name_is_free(name) end

if args.name then
  agents.release_name(me)
  agents.update(me, { name = name })
  agents.take_name(me)
end
if args.roles then agents.update(me, { roles = args.roles }) end
return agents.view(me)
