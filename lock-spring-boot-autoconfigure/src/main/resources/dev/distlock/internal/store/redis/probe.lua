-- Fails unless this user may do what renewal and release do. It changes nothing.
-- Keys: a key that never exists. Replies: the eviction policy, or "unknown".
for _, command in ipairs({ 'TYPE', 'GET', 'PTTL', 'HVALS', 'DEL' }) do
  redis.call(command, KEYS[1])
end
for _, command in ipairs({ 'PEXPIRE', 'HGET', 'HDEL', 'ZSCORE', 'ZREM' }) do
  redis.call(command, KEYS[1], 1)
end
redis.call('TIME')

local memory = redis.pcall('INFO', 'memory')
return type(memory) == 'string' and string.match(memory, 'maxmemory_policy:([%w-]+)') or 'unknown'
