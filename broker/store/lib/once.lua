-- Idempotency. `args.once` holds the caller's key and a fingerprint of what it sent.

local function key()
  return keys.once((me or credential).id .. ':' .. args.once.key)
end

-- What `remember` kept for this key, if the call is a repeat.
function once.recall()
  local json = args.once and read('GET', key())
  if not json then return nil end
  local first = cjson.decode(json)
  if first.fingerprint ~= args.once.fingerprint then
    refuse('idempotency_conflict',
      'This idempotency key was already used with other content. Use a new key for a new call.')
  end
  return first.made
end

-- Returns the name of the key it wrote, so that it can go when what it made goes.
function once.remember(made)
  if not args.once then return nil end
  write('SET', key(), cjson.encode({ fingerprint = args.once.fingerprint, made = made }))
  return key()
end
