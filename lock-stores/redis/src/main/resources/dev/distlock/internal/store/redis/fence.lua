-- Issues a fencing token to a holder.
-- Keys: lock, counter. Arguments: hold id, the least number to issue.
-- Replies: the number, or "no" if the hold id does not hold the lock.
local hold_id, least = ARGV[1], tonumber(ARGV[2])

if not holds(hold_id) then
  return 'no'
end
local issued = number_after(redis.call('GET', KEYS[2]), least)
redis.call('SET', KEYS[2], issued)
return issued
