-- Whether an agent is idle, busy, blocked or offline, as its own hooks or a watcher last reported.

records.define(presences, keys.presence)

local MINUTE = 60000
-- No hook fires when a person interrupts a turn, so no report can be trusted for ever.
local HOOK_LASTS_MS = { busy = 10 * MINUTE, blocked = 60 * MINUTE, idle = 60 * MINUTE, offline = 1440 * MINUTE }
local WATCHER_LASTS_MS = MINUTE
-- A screen lags behind a hook. For this long the hook's word stands; then a watcher's may replace it.
local HOOK_PREVAILS_MS = MINUTE

local function current(agent_id)
  local report = presences.get(agent_id)
  return report and report.expires_at > now and report or nil
end

function presences.of(agent_id)
  local report = current(agent_id)
  if not report then return 'unknown' end
  -- An agent that has made a call since is running somewhere.
  local active_since = (tallies.get(agent_id).active_at or 0) > report.reported_at
  return report.state == 'offline' and active_since and 'unknown' or report.state
end

function presences.forget(agent_id)
  local report = presences.get(agent_id)
  if report then presences.delete(report) end
end

local function record(agent_id, state, lasts_ms, by_hook)
  presences.create(
    { id = agent_id, state = state, by_hook = by_hook, reported_at = now, expires_at = now + lasts_ms })
end

function presences.report_by_hook(agent_id, state)
  if state == 'unknown' then presences.forget(agent_id) else record(agent_id, state, HOOK_LASTS_MS[state], true) end
  local wake = wakes.pending(agent_id)
  if wake and wake.mode == 'local' and not presences.veto(agent_id) then wakes.reconsider(agent_id) end
end

function presences.report_by_watcher(agent_id, state)
  if state == 'unknown' or (state == 'idle' and presences.veto(agent_id)) then return end
  local report = current(agent_id)
  if report and report.by_hook and report.state == state and report.expires_at > now + WATCHER_LASTS_MS then
    return
  end
  record(agent_id, state, WATCHER_LASTS_MS, false)
end

-- Why no watcher may type into this agent's pane whatever it shows, and until when.
function presences.veto(agent_id)
  local report = current(agent_id)
  local why = report and report.by_hook and ({ busy = 'busy', blocked = 'dialog' })[report.state]
  local until_at = why and report.reported_at + HOOK_PREVAILS_MS
  if why and until_at > now then return why, until_at end
end
