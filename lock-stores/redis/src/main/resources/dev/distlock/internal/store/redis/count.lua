-- Issues a fencing token as fence.lua does, with one key, for a slot that is migrating. The
-- caller must then check that it still holds the lock.
-- Keys: counter. Arguments: the least number to issue. Replies: the number.
local issued = number_after(redis.call('GET', KEYS[1]), tonumber(ARGV[1]))
redis.call('SET', KEYS[1], issued)
return issued
