-- Issues a fencing token to a holder. The clock keeps tokens rising if the counter is lost.
-- Keys: lock, counter. Arguments: token, the least number to issue.
-- Replies: the number, or "no" if the token does not hold the lock.
local token, least = ARGV[1], tonumber(ARGV[2])

if not holds(token) then
  return 'no'
end
local last = tonumber(redis.call('GET', KEYS[2]) or 0)
local issued = string.format('%.0f', math.max(micros(), last + 1, least))
redis.call('SET', KEYS[2], issued)
return issued
