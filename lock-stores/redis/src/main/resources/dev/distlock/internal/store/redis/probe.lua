-- Fails unless this user may do what renewal and release do. It changes nothing.
-- Keys: a key that never exists.
-- Replies: the eviction policy, "unknown", or "TIME <the error that refused it>".
redis.call('TYPE', KEYS[1])
redis.call('GET', KEYS[1])
redis.call('PTTL', KEYS[1])
redis.call('HVALS', KEYS[1])
redis.call('DEL', KEYS[1])
redis.call('PEXPIRE', KEYS[1], 1)
redis.call('HGET', KEYS[1], 1)
redis.call('HDEL', KEYS[1], 1)
redis.call('ZSCORE', KEYS[1], 1)
redis.call('ZREM', KEYS[1], 1)
local time = redis.pcall('TIME')
if time.err then
  return 'TIME ' .. time.err
end
local memory = redis.pcall('INFO', 'memory')
return type(memory) == 'string' and string.match(memory, 'maxmemory_policy:([%w-]+)') or 'unknown'
