-- An agent's inbox and outbox are streams of message ids. They share one numbering, 1, 2, 3…

function feeds.append(stream_of, agent_id, message_id)
  local seq = tallies.next_seq(agent_id)
  write('XADD', stream_of(agent_id), seq .. '-0', 'm', message_id)
  return seq
end

function feeds.remove(stream_of, agent_id, seq)
  write('XDEL', stream_of(agent_id), seq .. '-0')
  local tally = tallies.get(agent_id)
  tallies.update(tally, { removed_seq = math.max(tally.removed_seq, seq) })
end

-- Up to `count` messages after `seq`, oldest first.
function feeds.after(stream_of, agent_id, seq, count)
  local entries = read('XRANGE', stream_of(agent_id), ('%d'):format(seq + 1), '+', 'COUNT', count)
  return map(entries, function(entry) return messages.get(entry[2][2]) end)
end
