-- Issues a fencing token to a holder.
-- Keys: lock, counter. Arguments: token, the least number to issue.
-- Replies: the number, or "no" if the token does not hold the lock.
local token, least = ARGV[1], tonumber(ARGV[2])

if not holds(token) then
  return 'no'
end
local issued = number_after(redis.call('GET', KEYS[2]), least)
redis.call('SET', KEYS[2], issued)
return issued
