-- A credential is the stored side of a key. Its id comes from the key's digest, so one read finds it.

records.define(credentials, keys.credential, function(record)
  local handed_out = record.kind == 'join_code' or record.kind == 'watcher'
  if not handed_out or record.used_at or record.revoked_at then return {} end
  return { [keys.issued(record.workspace_id .. ':' .. record.kind)] = record.expires_at or '+inf' }
end, true)

function credentials.issue(digest, fields)
  return credentials.create(merged(fields, { id = as_uuid(digest), digest = digest, created_at = now }))
end

-- A sign-in link or a browser's session: it stands for the owner key, for a while.
function credentials.lend(digest, kind, lifetime_ms)
  return credentials.issue(digest, {
    kind = kind, workspace_id = workspace.id, lent_by = workspace.credential_id, forget_at = now + lifetime_ms,
  })
end

local function reject(why)
  refuse('unauthorized', why .. " Ask the workspace's owner for a new one.")
end

local function check_join_code()
  if credential.used_at then
    if not once.recall() then reject('This join code has already been used.') end
  elseif credential.expires_at <= now then
    reject('This join code has expired.')
  end
end

local function check_claims()
  for _, team in ipairs(call.claimed_workspaces) do
    if team:lower() ~= workspace.name:lower() and team:lower() ~= workspace.id then
      refuse('identity_mismatch',
        ("This key belongs to the workspace '%s'. Name that team, or none."):format(workspace.name))
    end
  end
  for _, name in ipairs(call.claimed_agents) do
    if not me or addresses.lookup(name) ~= me then
      refuse('identity_mismatch', ("Only the key says who is calling, and this one is %s's. "
        .. "Leave out 'from' and 'agent_id'."):format(me and agents.label(me) or 'no agent'))
    end
  end
end

-- Sets `credential`, `workspace` and `me` from the call's key, or refuses.
function credentials.authenticate()
  credential = credentials.get(as_uuid(call.digest))
  me = credential and credential.agent_id and agents.get(credential.agent_id)
  if not credential or credential.digest ~= call.digest or (me or credential).revoked_at then
    reject('This key is unknown, or was revoked or replaced.')
  end
  workspace = workspaces.get(credential.workspace_id)
  if credential.kind == 'join_code' then check_join_code() end
  if credential.lent_by and (credential.lent_by ~= workspace.credential_id or credential.forget_at <= now) then
    reject('This sign-in has ended.')
  end
  if call.claimed_agents then check_claims() end
end

-- Lets a worker's script speak for an agent, or for nobody again.
function credentials.act_as(agent)
  me, workspace = agent, agent and workspaces.get(agent.workspace_id)
end
