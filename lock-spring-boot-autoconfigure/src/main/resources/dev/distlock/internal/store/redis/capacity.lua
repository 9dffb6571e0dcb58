-- How many may hold KEYS[1] at once. It follows holders.lua.

-- Counts the token in, and says whether it fits.
local function with(token, count, capacity)
  local allows, weight = sharing(token)
  count, capacity = count + weight, math.min(capacity, allows or 1)
  return count <= capacity, count, capacity
end

-- The number of holders, and how many the strictest of them allows.
local function occupancy()
  local found = kind()
  if found == 'none' then
    return 0, math.huge
  elseif found ~= 'zset' then
    return 1, 1
  end
  -- Somebody else's sorted set is busy, and is left untouched.
  if not sharing(redis.call('ZRANGE', KEYS[1], 0, 0)[1]) then
    return 1, 1
  end
  redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now())
  local _, count, capacity = true, 0, math.huge
  for _, sharer in ipairs(redis.call('ZRANGE', KEYS[1], 0, -1)) do
    _, count, capacity = with(sharer, count, capacity)
  end
  return count, capacity
end

