#!lua
-- Stores one message per recipient, all or none.
--   args: to (addresses), draft, once?
--   returns: the first message, a receipt per recipient, and whether the call was a repeat
--   refuses: agent_not_found, invalid_recipient, not_found (in_reply_to, task_id), too_large, inbox_full,
--            rate_limited, idempotency_conflict

local function result(receipts, repeated)
  -- On a repeat, some copies may have been removed since.
  for _, receipt in ipairs(receipts) do
    local message = messages.get(receipt.id)
    if message then return { envelope = message, receipts = receipts, repeated = repeated } end
  end
  refuse('not_found', 'What this idempotency key sent has since been removed.')
end

local first = once.recall()
if first then return result(first, true) end

local draft = args.draft
local original = draft.in_reply_to and messages.visible(draft.in_reply_to)
local sent = sending.commit(sending.plan(addresses.everyone(args.to), draft, original))
local receipts = map(sent, sending.receipt)
contents.remember_once(sent[1].content_id, receipts)
return result(receipts)
