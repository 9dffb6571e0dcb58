-- Who holds KEYS[1]. Prepended to the scripts that need it.
--
-- A token is <instance name>:<instance id>:<sequence>:<limit>. The limit is x for an
-- exclusive hold, 0 for a reader, 00 for a group of readers, and otherwise a number of
-- permits. An exclusive hold is a string key that holds the token. Shared holds are a
-- sorted set of tokens, each scored by its expiry in milliseconds.
local lock = KEYS[1]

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
  return redis.call('TYPE', lock).ok
end

-- Nil for an exclusive token, and for text that is no token.
local function limit_of(token)
  return tonumber(string.match(token, ':%w+:%w+:(%d+)$') or '')
end

local function holds(token)
  local found = kind()
  if found == 'string' then
    return redis.call('GET', lock) == token
  end
  return found == 'zset' and tonumber(redis.call('ZSCORE', lock, token) or 0) > now()
end

local function expire_with_last_sharer()
  local last = redis.call('ZRANGE', lock, -1, -1, 'WITHSCORES')[2]
  if last then
    redis.call('PEXPIREAT', lock, last)
  end
end

local function put(token, millis)
  if limit_of(token) then
    redis.call('ZADD', lock, 'GT', now() + millis, token)
    expire_with_last_sharer()
  else
    redis.call('SET', lock, token, 'PX', millis)
  end
end

-- Never shortens, since a command may arrive late. Always writes, so that WAIT has
-- something to confirm, and first with PEXPIRE, which a full Redis still accepts.
local function extend(token, millis)
  redis.call('PEXPIRE', lock, math.max(redis.call('PTTL', lock), millis))
  if limit_of(token) then
    put(token, millis)
  end
end

