-- Says that a waiter is alive, so that a release in the next moments may give it its lease.
-- It never puts a token in the queue.
-- Keys: queue, readiness. Arguments: token, lease in ms.
-- Replies: "yes", or "no" if the token is not in the queue.
local READY_MILLIS = 100
local token, lease = ARGV[1], ARGV[2]

local entry = redis.call('HGET', KEYS[1], instance_of(token))
if not entry or string.sub(entry, -#token - 1) ~= ' ' .. token then
  return 'no'
end
redis.call('SET', KEYS[2], lease .. ' ' .. token, 'PX', READY_MILLIS)
return 'yes'
