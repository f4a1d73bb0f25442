#!lua
-- Stores one message per recipient, all or none.
--   args: to (addresses), draft, once?
--   returns: the first message, a receipt per recipient, and whether the call was a repeat
--   refuses: agent_not_found, invalid_recipient, not_found (in_reply_to, task_id), too_large, inbox_full,
--            rate_limited, idempotency_conflict

local first = once.recall()
if first then return sending.result(first) end

local draft = args.draft
local original = draft.in_reply_to and messages.visible(draft.in_reply_to)
local recipients, via = sending.recipients(args.to, original)
return sending.result(sending.remember(sending.commit(sending.plan(recipients, draft, original)), via))
