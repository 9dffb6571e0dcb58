-- The queue for KEYS[1], in KEYS[2]. Prepended, after capacity.lua, to the scripts that
-- need it. ARGV[1] begins the name of each instance's wake-up channel.
--
-- The queue is a hash with one field for each waiting instance id. Its value is
-- "<arrival in microseconds> <stale after, in milliseconds> <hold id>".
local CLAIM_MILLIS, ENTRY_MILLIS, QUEUE_MILLIS = 1000, 1500, 5000

local function parse(value)
  local arrival, stale_after, hold_id = string.match(value, '^(%d+) (%d+) (.+)$')
  return { arrival = tonumber(arrival), stale_after = tonumber(stale_after), hold_id = hold_id }
end

-- A command that arrives late must not disturb the entry of a newer hold id.
local function superseded(hold_id)
  local entry = redis.call('HGET', KEYS[2], instance_of(hold_id))
  return entry and sequence_of(entry) > sequence_of(hold_id)
end

-- An instance keeps its place, even if its hold id has changed.
local function enqueue(hold_id)
  local old = redis.call('HGET', KEYS[2], instance_of(hold_id))
  local arrival = old and parse(old).arrival or micros()
  local entry = string.format('%.0f %.0f %s', arrival, now() + ENTRY_MILLIS, hold_id)
  redis.call('HSET', KEYS[2], instance_of(hold_id), entry)
  redis.call('PEXPIRE', KEYS[2], QUEUE_MILLIS)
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

-- Gives the key to the front of the queue, for as many entries as fit. Unless `grant` gives a
-- waiter its whole lease, the waiter has the claim time to come for the key, and is woken. The
-- caller is not woken, since it reads the reply. Returns the hold id that this has moved to the
-- front, if any.
local function hand_off(caller, grant)
  for place, entry in ipairs(live_entries()) do
    if not fits(entry.hold_id) then
      return place > 1 and entry.hold_id
    end
    if not (grant and grant(entry.hold_id)) then
      put(entry.hold_id, CLAIM_MILLIS)
      if entry.hold_id ~= caller then
        -- Channels may be denied; waiters also poll.
        redis.pcall('PUBLISH', ARGV[1] .. instance_of(entry.hold_id), KEYS[1])
      end
    end
    redis.call('HDEL', KEYS[2], instance_of(entry.hold_id))
  end
end

