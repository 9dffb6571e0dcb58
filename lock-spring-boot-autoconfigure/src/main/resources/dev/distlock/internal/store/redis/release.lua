-- Removes the token from the lock and from the queue, and hands the lock on.
-- Keys: lock, queue. Arguments: channel prefix, token, ms for which to keep others out.
-- Replies: "yes" if the token held the lock, or "no".
local token, keep = ARGV[2], tonumber(ARGV[3])

local held = holds(token)
if held then
  -- The deletion comes first: a full Redis lets a script go on once it has written.
  if limit_of(token) then
    redis.call('ZREM', lock, token)
    expire_with_last_sharer()
  else
    redis.call('DEL', lock)
  end
  if keep > 0 then
    -- A marker in place of the token, so that no late command can extend or free it.
    put((string.gsub(token, ':(%w+):(%w+)$', ':kept%1:%2')), keep)
  end
else
  local entry = redis.call('HGET', queue, instance_of(token))
  if entry and parse(entry).token == token then
    redis.call('HDEL', queue, instance_of(token))
  end
end
hand_off(token)
return held and 'yes' or 'no'
