-- Who fits beside the holders of KEYS[1]. It follows holders.lua.
-- A set with many shared holders has a summary, so that a script need not read them all. It has
-- the form of a hold id. No holder allows fewer holders than the summary does, or counts as more.
-- Its score is 0, so a released script that knows no summary removes it as expired before it lets
-- anybody in.
local SUMMARY, MANY = 'summary:0:0:', 16

local function is_summary(member)
  return instance_of(member) == '0'
end

-- Reads every holder, and sums them up for the next time if there are many.
local function fits_by_count(hold_id, summary)
  local sharers = redis.call('ZRANGE', KEYS[1], summary and 1 or 0, -1)
  sharers[#sharers + 1] = hold_id
  local count, capacity = 0, math.huge
  for _, sharer in ipairs(sharers) do
    local allows, weight = sharing(sharer)
    count, capacity = count + weight, math.min(capacity, allows or 1)
  end
  if count > capacity then
    return false
  end
  if summary then
    redis.call('ZREM', KEYS[1], summary)
  end
  if #sharers > MANY then
    local mode = capacity < math.huge and string.format('%.0f', capacity) or count > #sharers and '00' or '0'
    redis.call('ZADD', KEYS[1], 0, SUMMARY .. mode)
  end
  return true
end

-- Whether the hold id may enter. If so, the summary already allows for it.
local function fits(hold_id)
  local found = kind()
  if found ~= 'zset' then
    return found == 'none'
  end
  -- Somebody else's sorted set is busy, and is left untouched.
  local first = redis.call('ZRANGE', KEYS[1], 0, 0)[1]
  if not sharing(first) then
    return false
  end
  redis.call('ZREMRANGEBYSCORE', KEYS[1], '(0', now())

  local summary = is_summary(first) and first
  local function reaches(count)
    local rank = summary and count or count - 1
    return count < math.huge and #redis.call('ZRANGE', KEYS[1], rank, rank) > 0
  end
  local allows, weight = sharing(hold_id)
  if reaches(allows or 1) then
    return false
  end
  if summary and allows then
    local fewest, heaviest = sharing(summary)
    if fewest <= allows and heaviest >= weight and not reaches(fewest) then
      return true
    end
  end
  return fits_by_count(hold_id, summary)
end

