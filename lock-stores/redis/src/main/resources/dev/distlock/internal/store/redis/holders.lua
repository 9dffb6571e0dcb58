-- Who holds KEYS[1]. It follows hold-id.lua.
--
-- An exclusive hold is a string key that holds the hold id. Shared holds are a sorted set of
-- hold ids, each scored by its expiry in milliseconds.
--
-- Every call names its command and key literally, as some proxies demand. While a slot
-- migrates, a script fails if it touches a key that it has deleted.

local clock
local function micros()
  if not clock then
    local time = redis.call('TIME')
    clock = time[1] * 1000000 + time[2]
  end
  return clock
end

local function now()
  return math.floor(micros() / 1000)
end

local function kind()
  return redis.call('TYPE', KEYS[1]).ok
end

local function holds(hold_id)
  local found = kind()
  if found == 'string' then
    return redis.call('GET', KEYS[1]) == hold_id
  end
  return found == 'zset' and tonumber(redis.call('ZSCORE', KEYS[1], hold_id) or 0) > now()
end

local function put(hold_id, millis)
  if sharing(hold_id) then
    -- Redis 6.0 has no ZADD GT.
    local last = tonumber(redis.call('ZSCORE', KEYS[1], hold_id) or 0)
    redis.call('ZADD', KEYS[1], math.max(last, now() + millis), hold_id)
    redis.call('PEXPIREAT', KEYS[1], redis.call('ZRANGE', KEYS[1], -1, -1, 'WITHSCORES')[2])
  else
    redis.call('SET', KEYS[1], hold_id, 'PX', millis)
  end
end

-- Never shortens, since a command may arrive late. Always writes, so that WAIT has
-- something to confirm, and first with PEXPIRE, which a full Redis still accepts.
local function extend(hold_id, millis)
  redis.call('PEXPIRE', KEYS[1], math.max(redis.call('PTTL', KEYS[1]), millis))
  if sharing(hold_id) then
    put(hold_id, millis)
  end
end

