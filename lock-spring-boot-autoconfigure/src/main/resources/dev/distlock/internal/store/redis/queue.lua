-- The queue for KEYS[1], in KEYS[2]. Prepended, after capacity.lua, to the scripts that
-- need it. ARGV[1] begins the name of each instance's wake-up channel.
--
-- The queue is a hash with one field for each waiting instance id. Its value is
-- "<arrival in microseconds> <stale after, in milliseconds> <token>".
local CLAIM_MILLIS, ENTRY_MILLIS, QUEUE_MILLIS = 1000, 1500, 5000

local function parse(value)
  local arrival, stale_after, token = string.match(value, '^(%d+) (%d+) (.+)$')
  return { arrival = tonumber(arrival), stale_after = tonumber(stale_after), token = token }
end

-- A command that arrives late must not disturb the entry of a newer token.
local function superseded(token)
  local entry = redis.call('HGET', KEYS[2], instance_of(token))
  return entry and sequence_of(entry) > sequence_of(token)
end

-- An instance keeps its place, even if its token has changed.
local function enqueue(token)
  local old = redis.call('HGET', KEYS[2], instance_of(token))
  local arrival = old and parse(old).arrival or micros()
  redis.call('HSET', KEYS[2], instance_of(token), string.format('%.0f %.0f %s', arrival, now() + ENTRY_MILLIS, token))
  redis.call('PEXPIRE', KEYS[2], QUEUE_MILLIS)
end

local function live_entries()
  local live = {}
  for _, value in ipairs(redis.call('HVALS', KEYS[2])) do
    local entry = parse(value)
    if entry.stale_after > now() then
      live[#live + 1] = entry
    else
      redis.call('HDEL', KEYS[2], instance_of(entry.token))
    end
  end
  table.sort(live, function(a, b) return a.arrival < b.arrival end)
  return live
end

local function dequeue(token)
  local entry = redis.call('HGET', KEYS[2], instance_of(token))
  if entry and parse(entry).token == token then
    redis.call('HDEL', KEYS[2], instance_of(token))
  end
end

-- Gives the key to the front of the queue, for as many entries as fit. Unless `grant` gives
-- it one for good, each has the claim time to come for it, and all are woken but the
-- caller, which reads the reply. Returns the token that this has moved to the front, if any.
local function hand_off(caller, grant)
  for place, entry in ipairs(live_entries()) do
    if not fits(entry.token) then
      return place > 1 and entry.token
    end
    if not (grant and grant(entry.token)) then
      put(entry.token, CLAIM_MILLIS)
      if entry.token ~= caller then
        -- Channels may be denied; waiters also poll.
        redis.pcall('PUBLISH', ARGV[1] .. instance_of(entry.token), KEYS[1])
      end
    end
    redis.call('HDEL', KEYS[2], instance_of(entry.token))
  end
end

