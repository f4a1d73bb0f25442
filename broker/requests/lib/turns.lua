-- A recipient is handed requests in order, `concurrency` at a time. Its unfinished requests wait
-- in a line of their own, so that a claim never scans past them: those at the front have their turn.

-- The requests that can be claimed now. Overdue ones are expired on the way.
function turns.offered(agent)
  for _ = 1, BATCH do
    local front = records.first(messages, keys.turns(agent.id), agent.concurrency)
    local offered, line_moved = {}, false
    for _, message in ipairs(front) do
      if requests.expire_if_overdue(requests.get(message.id)) then
        line_moved = true
      elseif message.state == 'pending' then
        offered[#offered + 1] = message
      end
    end
    if not line_moved then return offered end
  end
  return {}
end

-- An agent that claims in a loop takes the next request well within this, and needs no wake.
local TAKING_MS = 1000

-- The next request in line can now be claimed. If its wake came while it could not, it gets another.
function turns.pass_on(agent)
  local place = agent.concurrency - 1
  local next_up = map(read('ZRANGE', keys.turns(agent.id), place, place), messages.get)[1]
  if not next_up then return end
  hints.send(agent.id)
  if bells.woken_at(next_up) and not next_up.read_at then wakes.reoffer(next_up, now + TAKING_MS) end
end

-- When the line moves by itself, if it does.
function turns.next_deadline(agent)
  local soonest
  for _, request in ipairs(records.first(requests, keys.turns(agent.id), agent.concurrency)) do
    soonest = earliest(soonest, request.deadline_at)
  end
  return soonest
end

-- How many requests must finish before this message has its turn.
function turns.ahead_of(message)
  local place = message.takes_turn and read('ZRANK', keys.turns(message.to_id), message.id)
  return place and math.max(place - agents.get(message.to_id).concurrency + 1, 0) or 0
end
