-- Shows messages with their content. Whatever is shown to its recipient counts as read.

-- The first `limit` of `list`, or as many as fit the page limit, and whether any were left out.
-- `prepare`, if given, runs on each message that fits, just before it is shown.
function pages.show(list, limit, prepare)
  local shown, size = {}, 0
  for _, message in ipairs(list) do
    if #shown == limit then break end
    local content = contents.get(message.content_id)
    size = size + #content.body + #(content.data_json or '')
    if size > limits.page_limit and #shown > 0 then break end
    if prepare then prepare(message) end
    messages.mark_read(message)
    shown[#shown + 1] = extend(content, message)
  end
  return shown, #shown < #list
end

-- Joins lists of messages into one, in the order of `seq_of`.
function pages.in_order(lists, seq_of)
  seq_of = seq_of or function(message) return message.seq end
  local all = {}
  for _, list in ipairs(lists) do
    for _, message in ipairs(list) do all[#all + 1] = message end
  end
  table.sort(all, function(a, b) return seq_of(a) < seq_of(b) end)
  return all
end
