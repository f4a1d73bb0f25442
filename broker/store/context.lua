-- What every script and helper can see.

local limits = config.limits

-- Set by `run` for each call. `me` is nil unless an agent calls, and `credential` and `workspace`
-- are nil for operators and workers.
local call, args, now, credential, workspace, me
local has_written, ids_made

-- The most that one script does of work that can continue later, so that it never stalls the store.
local BATCH = 200

local read = redis.call

local function write(...)
  has_written = true
  return redis.call(...)
end

-- Ends the call with an error from broker/errors.py. Scripts have no rollback, hence the assertion.
-- With `typed` and `known`, the message gains the closest known name.
local function refuse(code, message, details, typed, known)
  assert(not has_written, 'refused after a write: ' .. code)
  error({ code = code, message = message, details = details, typed = typed, known = known })
end

-- Refuses when `used` is past the named setting.
local function check_limit(code, setting, used, problem)
  local max = limits[setting]
  if used > max then
    local name = 'BELLPULL_' .. setting:upper()
    refuse(code, ('%s The limit is %d (%s).'):format(problem, max, name), { limit = name, max = max })
  end
end

local function as_uuid(hex)
  return ('%s-%s-4%s-a%s-%s'):format(
    hex:sub(1, 8), hex:sub(9, 12), hex:sub(13, 15), hex:sub(16, 18), hex:sub(19, 30))
end

-- Scripts have no randomness of their own, so ids are drawn from the call's seed.
local function new_id()
  ids_made = ids_made + 1
  return as_uuid(redis.sha1hex(call.seed .. ids_made))
end

-- Leaves out whatever `transform` turns into nil.
local function map(list, transform)
  local results = {}
  for _, item in ipairs(list) do
    results[#results + 1] = transform(item)
  end
  return results
end

-- The earlier of two times, either of which may be nil.
local function earliest(a, b)
  return a and b and math.min(a, b) or a or b
end

-- Whether a window of this length is running. One that would end later was begun by a clock that
-- has since been set back.
local function is_running(ends_at, length_ms)
  return now < ends_at and ends_at <= now + length_ms
end

local function merged(base, extra)
  local result = {}
  for field, value in pairs(base) do result[field] = value end
  for field, value in pairs(extra) do result[field] = value end
  return result
end
