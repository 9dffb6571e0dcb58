-- Takes the lock if it is this hold id's turn, or else joins the queue.
-- Keys: lock, queue, and the counter if a fencing token is wanted.
-- Arguments: channel prefix, hold id, lease in ms, ms until the next heartbeat or else "once", and
-- further hold ids for permits, which enter too while they fit and nobody waits.
-- Replies: "won <how many further hold ids entered> <fencing token, or 0>", "claimed <the
-- same>" if the lock was the hold id's already, or "busy <ms until a hold ends, or -1> <a
-- holder's hold id, if known>".
local hold_id, lease, heartbeat = ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])

local function further()
  if #ARGV == 4 or #live_entries() > 0 then
    return 0
  end
  for i = 5, #ARGV do
    if not holds(ARGV[i]) and not fits(ARGV[i]) then
      return i - 5
    end
    put(ARGV[i], lease)
  end
  return #ARGV - 4
end

local function fence()
  local issued = number_after(redis.call('GET', KEYS[3]), 1)
  redis.call('SET', KEYS[3], issued)
  return issued
end

local function enter(how)
  extend(hold_id, lease)
  -- The lock is won whatever is wrong with the counter. Asking again will show what.
  local fenced, issued = false, 0
  if #KEYS == 3 then
    fenced, issued = pcall(fence)
  end
  return how .. ' ' .. further() .. ' ' .. (fenced and issued or 0)
end

if holds(hold_id) then
  return enter('claimed')
end
if superseded(hold_id) then
  return 'busy -1 '
end
enqueue(hold_id, heartbeat or 0)
-- Only then is the queue read, which costs more with each instance in it.
local only_queue_in_the_way = false
if fits(hold_id) then
  local left = hand_off(hold_id)
  if holds(hold_id) then
    return enter('won')
  end
  only_queue_in_the_way = fits(hold_id)
  if only_queue_in_the_way then
    wake_resting({ left[1] })
  end
end

if not heartbeat then
  dequeue(hold_id)
  -- A reader behind this hold id may fit now.
  if kind() == 'zset' then
    hand_off(hold_id)
  end
end
local found, ttl, holder = kind(), redis.call('PTTL', KEYS[1]), ''
if found == 'string' then
  holder = redis.call('GETRANGE', KEYS[1], 0, 511)
elseif found == 'zset' then
  local first = redis.call('ZRANGE', KEYS[1], 0, 1, 'WITHSCORES')
  local at = first[3] and is_summary(first[1]) and 3 or 1
  if sharing(first[at]) then
    holder, ttl = first[at], first[at + 1] - now()
  end
end
if only_queue_in_the_way then
  -- No message tells of an entry that goes stale.
  ttl = math.min(ttl, USUAL_HEARTBEAT + ENTRY_GRACE)
end
return string.format('busy %.0f ', ttl) .. holder
