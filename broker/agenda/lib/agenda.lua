-- Whether an agent that has just been launched has anything to come back to.
function agenda.has_work(agent_id)
  return read('EXISTS', keys.unread_waking(agent_id), keys.reoffered(agent_id), keys.requests_owed(agent_id)) > 0
    or #tasks.unfinished(agent_id, 'received', 1) > 0
end
