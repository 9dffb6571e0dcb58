-- Removes the token from the lock and from the queue, and hands the lock on.
-- Keys: lock, queue, readiness.
-- Arguments: channel prefix, token, ms for which to keep others out.
-- Replies: "yes" if the token held the lock, or "no".
local token, keep = ARGV[2], tonumber(ARGV[3])

local held = holds(token)
if held and keep > 0 then
  -- A full Redis accepts this write, and then lets the script go on.
  redis.call('PEXPIRE', KEYS[1], math.max(redis.call('PTTL', KEYS[1]), keep))
  -- A marker in place of the token, so that no late command can extend or free it.
  put(marker_for(token), keep)
end

if not held then
  dequeue(token)
elseif sharing(token) then
  local last = redis.call('ZRANGE', KEYS[1], -2, -1, 'WITHSCORES')
  redis.call('ZREM', KEYS[1], token)
  if last[3] == token then
    redis.call('PEXPIREAT', KEYS[1], last[2])
  end
elseif keep == 0 then
  redis.call('DEL', KEYS[1])
end

-- It fails if the slot is migrating. The release stands, and waiters also poll.
pcall(pass_turn, token)
return held and 'yes' or 'no'
