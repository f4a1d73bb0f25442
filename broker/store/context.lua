-- What every script and helper can see.

local limits = config.limits

-- Set by `run` for each call. `me` is nil unless an agent calls, and `credential` and `workspace`
-- are nil for operators and workers.
local call, args, now, credential, workspace, me
local has_written, ids_made

-- The most that one script does of work that can continue later, so that it never stalls the store.
local BATCH = 200

-- Locals are quicker than globals.
local cjson, ipairs, pairs, unpack = cjson, ipairs, pairs, unpack
local read = redis.call

local function write(...)
  has_written = true
  return read(...)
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
  return ('%s-%s-4%s-a%s-%s'):format(hex:match('^(........)(....)(...)(...)(............)'))
end

-- Scripts have no randomness of their own, so ids are drawn from the call's seed.
local function random_hex()
  ids_made = ids_made + 1
  return redis.sha1hex(('%s%d'):format(call.seed, ids_made))
end

local function new_id()
  return as_uuid(random_hex())
end

-- Leaves out whatever `transform` turns into nil.
local function map(list, transform)
  local results = {}
  for i = 1, #list do results[#results + 1] = transform(list[i]) end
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

local function extend(base, extra)
  for field, value in pairs(extra) do base[field] = value end
  return base
end

local function merged(base, extra)
  return extend(extend({}, base), extra)
end
