-- Takes the lock if it is this token's turn, or else joins the queue.
-- Keys: lock, queue. Arguments: channel prefix, token, lease in ms, "wait" or "once".
-- Replies: "won", or "busy <ms until a hold ends, or -1> <a holder's token, if known>".
local token, lease, stay = ARGV[2], tonumber(ARGV[3]), ARGV[4] == 'wait'

local won = holds(token)
if not won then
  if superseded(token) then
    return 'busy -1 '
  end
  enqueue(token)
  if kind() ~= 'string' then
    hand_off(token)
    won = holds(token)
  end
end
if won then
  extend(token, lease)
  return 'won'
end
if not stay then
  redis.call('HDEL', queue, instance_of(token))
end

local found, ttl, holder = kind(), redis.call('PTTL', lock), ''
if found == 'string' then
  holder = redis.call('GETRANGE', lock, 0, 511)
elseif found == 'zset' then
  local first = redis.call('ZRANGE', lock, 0, 0, 'WITHSCORES')
  if limit_of(first[1]) then
    holder, ttl = first[1], first[2] - now()
  end
end
return string.format('busy %.0f ', ttl) .. holder
