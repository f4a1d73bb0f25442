-- Finished messages are removed in time, and early if the store is nearly full. Unread mail, leases,
-- dead letters, tasks and their threads stay.

-- Sends are refused only at the limit, so this leaves room to work in.
local NEARLY_FULL = 0.95
local GATHER_MS = 250

local function is_nearly_full()
  -- A hosted store may deny INFO.
  local info = redis.pcall('INFO', 'memory')
  if type(info) ~= 'string' then return false end
  local function bytes(name) return tonumber(info:match('\n' .. name .. ':(%d+)')) or 0 end
  local most = bytes('maxmemory')
  return most > 0 and bytes('used_memory') - bytes('mem_not_counted_for_evict') > NEARLY_FULL * most
end

local function listed_by(key, time, count)
  return read('ZRANGE', key, '-inf', time, 'BYSCORE', 'LIMIT', 0, count)
end

function retention.horizon()
  return now - limits.retention_seconds * 1000
end

-- Messages that were read and then left unfinished for too long.
function retention.neglected(count)
  return listed_by(keys.read_unfinished, retention.horizon(), count)
end

-- The finished messages to remove next, and whether that is early.
function retention.removable(count)
  local old = listed_by(keys.finished, retention.horizon(), count)
  if #old > 0 then return old, false end
  local young = listed_by(keys.finished, now, count)
  return #young > 0 and is_nearly_full() and young or {}, true
end

-- Only time or memory makes this work due, so no other script could have left a row for it.
-- The row is for a little later, so that steady traffic is swept in batches.
function retention.look()
  if due.has('retention', 'messages') then return end
  if #retention.neglected(1) > 0 or #retention.removable(1) > 0 then
    due.set('retention', 'messages', now + GATHER_MS)
  end
end
