-- The queue for KEYS[1], in KEYS[2]. Prepended, after capacity.lua, to the scripts that
-- need it. ARGV[1] begins the name of each instance's wake-up channel.
--
-- The queue is a hash with one field for each waiting instance id. Its value is
-- "<arrival in microseconds> <stale after, in milliseconds> <hold id>".
-- An entry outlasts its next heartbeat by ENTRY_GRACE, and the queue does by QUEUE_GRACE.
local CLAIM_MILLIS, USUAL_HEARTBEAT, ENTRY_GRACE, QUEUE_GRACE = 1000, 500, 1000, 4500

local function parse(value)
  local arrival, stale_after, hold_id = string.match(value, '^(%d+) (%d+) (.+)$')
  return { arrival = tonumber(arrival), stale_after = tonumber(stale_after), hold_id = hold_id }
end

-- A command that arrives late must not disturb the entry of a newer hold id.
local function superseded(hold_id)
  local entry = redis.call('HGET', KEYS[2], instance_of(hold_id))
  return entry and sequence_of(entry) > sequence_of(hold_id)
end

local function store_entry(arrival, stale_after, hold_id)
  redis.call('HSET', KEYS[2], instance_of(hold_id), string.format('%.0f %.0f %s', arrival, stale_after, hold_id))
end

-- An instance keeps its place, even if its hold id has changed.
local function enqueue(hold_id, heartbeat)
  local old = redis.call('HGET', KEYS[2], instance_of(hold_id))
  local arrival = old and parse(old).arrival or micros()
  store_entry(arrival, now() + heartbeat + ENTRY_GRACE, hold_id)
  redis.call('PEXPIRE', KEYS[2], math.max(redis.call('PTTL', KEYS[2]), heartbeat + QUEUE_GRACE))
end

local function live_entries()
  local live = {}
  for _, value in ipairs(redis.call('HVALS', KEYS[2])) do
    local entry = parse(value)
    if entry.stale_after > now() then
      live[#live + 1] = entry
    else
      redis.call('HDEL', KEYS[2], instance_of(entry.hold_id))
    end
  end
  table.sort(live, function(a, b) return a.arrival < b.arrival end)
  return live
end

local function dequeue(hold_id)
  local entry = redis.call('HGET', KEYS[2], instance_of(hold_id))
  if entry and parse(entry).hold_id == hold_id then
    redis.call('HDEL', KEYS[2], instance_of(hold_id))
  end
end

-- Channels may be denied; waiters also poll.
local function wake(hold_id)
  redis.pcall('PUBLISH', ARGV[1] .. instance_of(hold_id), KEYS[1])
end

-- An instance that awaits many keys rests between heartbeats, at most until the hold that it saw
-- would expire. It must look again when that hold ends early, since the next holder may be dead.
-- It may be dead itself, so from then on its entry lasts no longer than a usual one.
local function wake_resting(entries)
  local usual = now() + USUAL_HEARTBEAT + ENTRY_GRACE
  for _, entry in ipairs(entries) do
    if entry.stale_after > usual then
      store_entry(entry.arrival, usual, entry.hold_id)
      wake(entry.hold_id)
    end
  end
end

-- Gives the key to the front of the queue, for as many entries as fit. Unless `grant` gives a
-- waiter its whole lease, the waiter has the claim time to come for the key, and is woken. The
-- caller is not woken, since it reads the reply. Returns the entries that are left, and
-- whether any has gone.
local function hand_off(caller, grant)
  local entries, moved = live_entries(), false
  while entries[1] and fits(entries[1].hold_id) do
    local entry = table.remove(entries, 1)
    if not (grant and grant(entry.hold_id)) then
      put(entry.hold_id, CLAIM_MILLIS)
      if entry.hold_id ~= caller then
        wake(entry.hold_id)
      end
    end
    redis.call('HDEL', KEYS[2], instance_of(entry.hold_id))
    moved = true
  end
  return entries, moved
end

