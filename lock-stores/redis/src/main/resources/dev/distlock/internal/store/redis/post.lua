-- Replaces one instance's report, and removes some that have expired.
-- Keys: a hash of reports by author, and a sorted set of the authors by expiry.
-- Arguments: author, text, life in milliseconds (0 takes the report down).
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local author, text, life = ARGV[1], ARGV[2], tonumber(ARGV[3])

redis.call('HSET', KEYS[1], author, string.format('%.0f ', now) .. text)
redis.call('ZADD', KEYS[2], now + life, author)
if redis.call('PTTL', KEYS[2]) < life then
  redis.call('PEXPIRE', KEYS[2], math.max(life, 1))
end
redis.call('PEXPIRE', KEYS[1], redis.call('PTTL', KEYS[2]))

local oldest = redis.call('ZRANGE', KEYS[2], 0, 9, 'WITHSCORES')
for i = 1, #oldest, 2 do
  if tonumber(oldest[i + 1]) <= now then
    redis.call('HDEL', KEYS[1], oldest[i])
    redis.call('ZREM', KEYS[2], oldest[i])
  end
end
return 'yes'
