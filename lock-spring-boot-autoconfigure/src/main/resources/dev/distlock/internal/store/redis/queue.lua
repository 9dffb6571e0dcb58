-- The queue for KEYS[1], in KEYS[2]. Prepended, after holders.lua, to the scripts that
-- need it. ARGV[1] begins the name of each instance's wake-up channel.
--
-- The queue is a hash with one field for each waiting instance id. Its value is
-- "<arrival in microseconds> <stale after, in milliseconds> <token>".
local queue = KEYS[2]
local CLAIM_MILLIS, ENTRY_MILLIS, QUEUE_MILLIS = 1000, 1500, 5000

local function instance_of(token)
  return string.match(token, ':(%w+):%w+:%w+$')
end

local function sequence_of(token)
  return tonumber(string.match(token, ':(%d+):%w+$'))
end

local function parse(value)
  local arrival, stale_after, token = string.match(value, '^(%d+) (%d+) (.+)$')
  return { arrival = tonumber(arrival), stale_after = tonumber(stale_after), token = token }
end

-- A command that arrives late must not disturb the entry of a newer token.
local function superseded(token)
  local entry = redis.call('HGET', queue, instance_of(token))
  return entry and sequence_of(entry) > sequence_of(token)
end

-- An instance keeps its place, even if its token has changed.
local function enqueue(token)
  local old = redis.call('HGET', queue, instance_of(token))
  local arrival = old and parse(old).arrival or micros()
  redis.call('HSET', queue, instance_of(token), string.format('%.0f %.0f %s', arrival, now() + ENTRY_MILLIS, token))
  redis.call('PEXPIRE', queue, QUEUE_MILLIS)
end

local function live_entries()
  local live = {}
  for _, value in ipairs(redis.call('HVALS', queue)) do
    local entry = parse(value)
    if entry.stale_after > now() then
      live[#live + 1] = entry
    else
      redis.call('HDEL', queue, instance_of(entry.token))
    end
  end
  table.sort(live, function(a, b) return a.arrival < b.arrival end)
  return live
end

local function capacity_of(token)
  local limit = limit_of(token)
  return limit == 0 and math.huge or limit or 1
end

-- The size of a group is not known, so it counts as more than any number of permits.
local function weight_of(token)
  return string.sub(token, -3) == ':00' and 2 ^ 31 or 1
end

-- The number of holders, and how many the strictest of them allows.
local function occupancy()
  local found = kind()
  if found == 'none' then
    return 0, math.huge
  elseif found ~= 'zset' then
    return 1, 1
  end
  -- Somebody else's sorted set is busy, and is left untouched.
  if not limit_of(redis.call('ZRANGE', lock, 0, 0)[1]) then
    return 1, 1
  end
  redis.call('ZREMRANGEBYSCORE', lock, '-inf', now())
  local count, capacity = 0, math.huge
  for _, sharer in ipairs(redis.call('ZRANGE', lock, 0, -1)) do
    count, capacity = count + weight_of(sharer), math.min(capacity, capacity_of(sharer))
  end
  return count, capacity
end

-- Gives the key to the front of the queue, for as many entries as fit. Each has the claim
-- time to come for it. All are woken but the caller, which reads the reply.
local function hand_off(caller)
  local entries = live_entries()
  if #entries == 0 then
    return
  end
  local count, capacity = occupancy()
  for _, entry in ipairs(entries) do
    count, capacity = count + weight_of(entry.token), math.min(capacity, capacity_of(entry.token))
    if count > capacity then
      return
    end
    put(entry.token, CLAIM_MILLIS)
    redis.call('HDEL', queue, instance_of(entry.token))
    if entry.token ~= caller then
      -- Channels may be denied; waiters also poll.
      redis.pcall('PUBLISH', ARGV[1] .. instance_of(entry.token), lock)
    end
  end
end

