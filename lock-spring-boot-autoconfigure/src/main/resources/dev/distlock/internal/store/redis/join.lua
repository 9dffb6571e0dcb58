-- Takes the lock if it is this token's turn, or else joins the queue.
-- Keys: lock, queue. Arguments: channel prefix, token, lease in ms, "wait" or "once", and
-- further tokens for permits, which enter too while they fit and nobody waits.
-- Replies: "won <how many further tokens entered>", "claimed <the same>" if the lock was
-- the token's already, or "busy <ms until a hold ends, or -1> <a holder's token, if known>".
local token, lease, stay = ARGV[2], tonumber(ARGV[3]), ARGV[4] == 'wait'

local function further()
  if #ARGV == 4 or #live_entries() > 0 then
    return 0
  end
  local fits, count, capacity = true, occupancy()
  for i = 5, #ARGV do
    if not holds(ARGV[i]) then
      fits, count, capacity = with(ARGV[i], count, capacity)
    end
    if not fits then
      return i - 5
    end
    put(ARGV[i], lease)
  end
  return #ARGV - 4
end

if holds(token) then
  extend(token, lease)
  return 'claimed ' .. further()
end
if superseded(token) then
  return 'busy -1 '
end
enqueue(token)
if kind() ~= 'string' then
  hand_off(token)
  if holds(token) then
    extend(token, lease)
    return 'won ' .. further()
  end
end

if not stay then
  dequeue(token)
  -- A reader behind this token may fit now.
  if kind() == 'zset' then
    hand_off(token)
  end
end
local found, ttl, holder = kind(), redis.call('PTTL', KEYS[1]), ''
if found == 'string' then
  holder = redis.call('GETRANGE', KEYS[1], 0, 511)
elseif found == 'zset' then
  local first = redis.call('ZRANGE', KEYS[1], 0, 0, 'WITHSCORES')
  if sharing(first[1]) then
    holder, ttl = first[1], first[2] - now()
  end
end
return string.format('busy %.0f ', ttl) .. holder
