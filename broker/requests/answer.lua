#!lua flags=allow-oom
-- Answers or fails a request to the caller. After the deadline it is kept as a late answer.
-- Repeating the same answer is harmless.
--   args: id, outcome ('completed' or 'failed'), content
--   refuses: not_found, too_large, request_closed

local request = requests.mine(args.id, 'to_id')
contents.check_size(args.content, 'answer_limit')

if requests.can_be_answered(request) then
  requests.answer(request, args.outcome, contents.create(args.content))
elseif request.outcome ~= args.outcome or contents.get(request.content_id).body ~= args.content.body then
  refuse('request_closed',
    'This request has already ended, so your answer was not stored. Use send_message to add to it.',
    { status = request.status })
end
return request
