#!lua flags=no-writes
-- Says whose key this is.
--   returns: the workspace, and the agent if there is one

return { workspace = workspace, agent = me and agents.view(me) }
