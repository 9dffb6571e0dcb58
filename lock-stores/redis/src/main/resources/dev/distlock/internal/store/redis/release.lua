-- Removes the hold id from the lock and from the queue, and hands the lock on.
-- Keys: lock, queue, readiness.
-- Arguments: channel prefix, hold id, ms for which to keep others out.
-- Replies: "yes" if the hold id held the lock, or "no".
local hold_id, keep = ARGV[2], tonumber(ARGV[3])

local held = holds(hold_id)
if held and keep > 0 then
  -- A full Redis accepts this write, and then lets the script go on.
  redis.call('PEXPIRE', KEYS[1], math.max(redis.call('PTTL', KEYS[1]), keep))
  -- A marker in place of the hold id, so that no late command can extend or free it.
  put(marker_for(hold_id), keep)
end

if not held then
  dequeue(hold_id)
elseif sharing(hold_id) then
  local last = redis.call('ZRANGE', KEYS[1], -2, -1, 'WITHSCORES')
  redis.call('ZREM', KEYS[1], hold_id)
  if last[3] == hold_id then
    redis.call('PEXPIREAT', KEYS[1], last[2])
  end
elseif keep == 0 then
  redis.call('DEL', KEYS[1])
end

-- It fails if the slot is migrating. The release stands, and waiters also poll.
pcall(pass_turn, hold_id, held)
return held and 'yes' or 'no'
