#!lua
-- Puts the assignee's question to the task's sender. It counts as a send.
--   args: ref, question
--   refuses: not_found, forbidden, task_closed, invalid_recipient, inbox_full, rate_limited

local task = tasks.assigned_to_me(args.ref)
local sender = { agents.get(task.from_id) }
admission.check(sender, task.from_id)

admission.charge(sender)
task_events.ask(task, args.question)
return tasks.view(task)
