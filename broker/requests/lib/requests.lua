-- A request awaits one answer before a deadline. It shares its id with the message that asks.
-- Every outcome is a `reply` message in the caller's inbox; the request keeps hold of the latest
-- one's content, so that it can be fetched after that message is gone.

records.define(requests, keys.request, function(request)
  if request.status ~= 'pending' then return {} end
  return {
    [keys.requests_owed(request.to_id)] = request.created_at,
    [keys.requests_awaited(request.from_id)] = request.created_at,
    [keys.waits(request.from_id)] = deadlocks.counts_until(request),
  }
end)

-- A caller that is waiting collects its outcome at once, and is woken only if it has not by then.
local COLLECTING_MS = 2000

-- Stores the request and the message that asks it.
function requests.open(recipient, content_id, deadline_ms, fields)
  local id = new_id()
  local message = messages.deliver(me, recipient, merged(
    { id = id, request_id = id, kind = 'request', content_id = content_id, wake = true }, fields))
  due.set('deadline', id, now + deadline_ms)
  return requests.create({
    id = id,
    from_id = me.id,
    to_id = recipient.id,
    to_name = message.to_name,
    status = 'pending',
    outcome_ids = {},
    created_at = now,
    deadline_at = now + deadline_ms,
  })
end

local function is_overdue(request)
  return request.status == 'pending' and request.deadline_at <= now
end

-- True to the clock even before the expiry has been written.
function requests.status(request)
  return is_overdue(request) and 'expired' or request.status
end

function requests.can_be_answered(request)
  return request.status == 'pending' or (request.status == 'expired' and not request.late)
end

-- Tells the caller of an outcome. The first one ends the request; a second is a late answer.
local function conclude(request, from, outcome, content_id)
  local asked = messages.get(request.id)
  local message = messages.deliver(from, agents.get(request.from_id), {
    kind = 'reply',
    event = outcome,
    content_id = content_id,
    wake = true,
    in_reply_to = request.id,
    request_id = request.id,
    thread_id = asked.thread_id,
  }, (request.waiting_until or 0) > now and now + COLLECTING_MS or now)
  contents.hold(content_id)
  if request.content_id then contents.let_go(request.content_id) end
  table.insert(request.outcome_ids, message.id)
  local late = request.status ~= 'pending'
  requests.update(request, {
    status = late and request.status or outcome,
    outcome = outcome,
    late = late,
    content_id = content_id,
    ended_at = request.ended_at or now,
  })
  due.set('deadline', request.id, nil)
  hints.send(request.id)
  return message
end

local function end_unanswered(request, outcome, reason, message_state)
  local asked = messages.get(request.id)
  if messages.is_open(asked) then messages.finish(asked, message_state) end
  conclude(request, nil, outcome, contents.create({ body = reason }))
end

function requests.expire_if_overdue(request)
  if not is_overdue(request) then return false end
  local reason = request.to_name .. ' did not answer before the deadline. A late answer may still come.'
  end_unanswered(request, 'expired', reason, 'expired')
  return true
end

-- Fails an open request because its message can no longer be handed out.
function requests.fail(request, reason, message_state)
  if not requests.expire_if_overdue(request) then
    end_unanswered(request, 'failed', reason, message_state)
  end
end

-- The recipient's answer: `outcome` is 'completed' or 'failed'. Returns the message that carries it.
function requests.answer(request, outcome, content_id)
  requests.expire_if_overdue(request)
  sending.mark_replied(messages.get(request.id))
  return conclude(request, agents.get(request.to_id), outcome, content_id)
end

function requests.remove(request)
  if request.content_id then contents.let_go(request.content_id) end
  due.set('deadline', request.id, nil)
  requests.delete(request)
end

-- A request whose `side` ('from_id' or 'to_id') is the caller.
function requests.mine(id, side)
  local request = requests.get(id)
  if request and request[side] == me.id then return request end
  local whose = side == 'from_id' and 'that you made' or 'to you'
  refuse('not_found', ('No request %s has that id. whoami lists the open ones; '):format(whose)
    .. 'to reply to other mail, use send_message with in_reply_to.', { request_id = id })
end

local function progress(asked)
  if asked.state == 'claimed' then return 'running' end
  return asked.read_at and 'awaiting_reply' or 'queued'
end

function requests.view(request)
  return merged(request, {
    progress = request.status == 'pending' and progress(messages.get(request.id)) or nil,
    content = request.content_id and contents.get(request.content_id),
  })
end

-- The request as its caller sees it. An outcome that is handed over here is finished with;
-- otherwise the call parks.
function requests.collect(request)
  requests.expire_if_overdue(request)
  if request.status == 'pending' then hints.park(request.id, request.deadline_at) end
  for _, outcome in ipairs(map(request.outcome_ids, messages.get)) do
    if outcome.state == 'pending' then
      messages.mark_read(outcome)
      messages.finish(outcome, 'acked')
    end
  end
  return requests.view(request)
end
