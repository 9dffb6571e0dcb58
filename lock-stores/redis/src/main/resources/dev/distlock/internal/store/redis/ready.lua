-- Says that a waiter is alive, so that a release in the next moments may give it its lease.
-- It never puts a hold id in the queue.
-- Keys: queue, readiness. Arguments: hold id, lease in ms.
-- Replies: "yes", or "no" if the hold id is not in the queue.
local READY_MILLIS = 100
local hold_id, lease = ARGV[1], ARGV[2]

local entry = redis.call('HGET', KEYS[1], instance_of(hold_id))
if not entry or string.sub(entry, -#hold_id - 1) ~= ' ' .. hold_id then
  return 'no'
end
redis.call('SET', KEYS[2], lease .. ' ' .. hold_id, 'PX', READY_MILLIS)
return 'yes'
