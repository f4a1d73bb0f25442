-- Records are JSON strings, loaded at most once per script and saved once at its end.
-- Users' text and JSON are only ever string values in them, which cjson keeps exactly.
--
-- A kind of record states its `places`: the sorted sets that list it, and its score in each, as a
-- function of the record alone. Every change moves it between them, so no index can be forgotten.

local loaded, changed

function records.reset()
  loaded, changed = {}, {}
end

local function nowhere() return {} end

local function move(id, before, after)
  for key in pairs(before) do
    if not after[key] then write('ZREM', key, id) end
  end
  for key, score in pairs(after) do
    if before[key] ~= score then write('ZADD', key, score, id) end
  end
end

-- `false` clears a field, since a table cannot hold nil.
local function assign(record, fields)
  for field, value in pairs(fields) do record[field] = value or nil end
  return record
end

-- Gives `kind` the functions get, create, update and delete.
function records.define(kind, key_of, places)
  places = places or nowhere

  local function save(record, before)
    local key = key_of(record.id)
    has_written, loaded[key], changed[key] = true, record, record
    move(record.id, before, places(record))
    return record
  end

  function kind.get(id)
    local key = key_of(id)
    if loaded[key] == nil then
      local json = read('GET', key)
      loaded[key] = json and cjson.decode(json)
    end
    return loaded[key] or nil
  end

  function kind.create(fields)
    return save(assign({}, fields), {})
  end

  function kind.update(record, fields)
    local before = places(record)
    return save(assign(record, fields), before)
  end

  function kind.delete(record)
    local key = key_of(record.id)
    loaded[key], changed[key] = false, nil
    write('DEL', key)
    move(record.id, places(record), {})
  end

  return kind
end

-- The first `count` records that a sorted set lists.
function records.first(kind, key, count)
  return map(read('ZRANGE', key, 0, count - 1), kind.get)
end

-- The `count` highest-scored records of several sorted sets, below the score `before`, and their scores.
function records.newest(kind, lists, before, count)
  local ids, score_of = {}, {}
  for _, key in ipairs(lists) do
    local flat = read('ZRANGE', key, before and before - 1 or '+inf', '-inf',
      'BYSCORE', 'REV', 'LIMIT', 0, count, 'WITHSCORES')
    for i = 1, #flat, 2 do
      if not score_of[flat[i]] then ids[#ids + 1], score_of[flat[i]] = flat[i], tonumber(flat[i + 1]) end
    end
  end
  table.sort(ids, function(a, b) return score_of[a] > score_of[b] end)
  for i = #ids, count + 1, -1 do ids[i] = nil end
  return map(ids, kind.get), map(ids, function(id) return score_of[id] end)
end

function records.flush()
  for key, record in pairs(changed) do
    write('SET', key, cjson.encode(record))
    -- Only for records that no sorted set lists.
    if record.forget_at then write('PEXPIRE', key, record.forget_at - now) end
  end
end
