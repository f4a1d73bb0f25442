-- Runs a script's body: reads the clock, checks the key, and afterwards saves and announces.
-- A result is one JSON string. A refusal is one JSON string inside a list.

local function read_clock()
  local time = read('TIME')
  local shift = config.test_clock and read('GET', keys.clock) or 0
  return time[1] * 1000 + math.floor(time[2] / 1000) + shift
end

local function run(body, may_write)
  now = read_clock()
  local ok, result = pcall(function()
    if call.digest then credentials.authenticate() end
    return body()
  end)
  if not ok then
    if type(result) == 'table' and result.code then return { cjson.encode(result) } end
    error(result)
  end
  if me and may_write and has_written then tallies.update(tallies.get(me.id), { active_at = now }) end
  records.flush()
  hints.publish()
  return cjson.encode({
    result = result or {},
    unread = me and read('ZCARD', keys.unread(me.id)),
    park = hints.parked,
  })
end
