-- The name of every key. docs/architecture.md describes the kinds.

local prefix = config.prefix .. ':'

local function family(name)
  local start = prefix .. name .. ':'
  return function(id) return start .. id end
end

keys.format = prefix .. 'format'
keys.clock = prefix .. 'clock'
keys.due = prefix .. 'due'
keys.counters = prefix .. 'counters'
keys.workers = prefix .. 'workers'

keys.workspace_names = prefix .. 'workspace-names'
keys.workspace = family('workspace')
keys.credential = family('credential')
keys.issued = family('issued')
keys.agent_names = family('agent-names')
keys.agents = family('agents')
keys.paned = family('paned')
keys.archived = family('archived')
keys.role = family('role')
keys.agent = family('agent')
keys.catalog = family('catalog')
keys.tally = family('tally')
keys.once = family('once')

keys.message = family('message')
keys.content = family('content')
keys.inbox = family('inbox')
keys.outbox = family('outbox')
keys.notes = family('notes')
keys.open = family('open')
keys.unread = family('unread')
keys.ready_waking = family('ready-waking')
keys.ready_quiet = family('ready-quiet')
keys.probes = family('probes')
keys.turns = family('turns')
keys.leased = family('leased')
keys.expiring = family('expiring')
keys.run = family('run')
keys.replies = family('replies')
keys.traffic = family('traffic')
keys.dead = family('dead')
keys.finished = prefix .. 'finished'
keys.read_unfinished = prefix .. 'read-unfinished'

keys.request = family('request')
keys.requests_owed = family('requests-owed')
keys.requests_awaited = family('requests-awaited')
keys.open_requests = family('open-requests')
keys.waits = family('waits')
keys.push = family('push')
keys.push_line = family('push-line')

keys.bell = family('bell')
keys.wake = family('wake')
keys.presence = family('presence')
keys.unread_waking = family('unread-waking')
keys.reoffered = family('reoffered')
keys.tellings = family('tellings')
keys.local_wakes = family('local-wakes')
keys.held_wakes = family('held-wakes')
keys.watchers = family('watchers')

keys.task = family('task')
keys.task_count = family('task-count')
keys.task_name = family('task-name')
keys.tasks = family('tasks')
keys.board = family('board')
keys.deadlines = family('deadlines')
keys.thread = family('thread')
keys.task_items = family('task-items')
keys.facts = family('facts')

keys.checkin = family('checkin')
keys.checkin_count = family('checkin-count')
keys.checkins = family('checkins')

keys.handles = prefix .. 'handles'
keys.usage = family('usage')
keys.attempts = family('attempts')
keys.shared_agents = family('shared-agents')
keys.offer = family('offer')
keys.offers = family('offers')
keys.share = family('share')
keys.shares = family('shares')
keys.live_shares = family('live-shares')
keys.pending_shares = family('pending-shares')
keys.share_uses = family('share-uses')
keys.guest_tasks = family('guest-tasks')
keys.unread_untrusted = family('unread-untrusted')
keys.cut_off = prefix .. 'cut-off'
keys.ticket = family('ticket')
keys.tickets = family('tickets')
