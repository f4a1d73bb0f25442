-- An agent's running numbers. They change on every call, so they live apart from its record.

records.define(tallies, keys.tally, nil, true)

function tallies.start(agent_id)
  tallies.create({ id = agent_id, seq = 0, removed_seq = 0, window_ends_at = 0, sent = {} })
end

function tallies.next_seq(agent_id)
  local tally = tallies.get(agent_id)
  return tallies.update(tally, { seq = tally.seq + 1 }).seq
end

function tallies.count_returned(agent_id)
  local tally = tallies.get(agent_id)
  tallies.update(tally, { returned = (tally.returned or 0) + 1 })
end
