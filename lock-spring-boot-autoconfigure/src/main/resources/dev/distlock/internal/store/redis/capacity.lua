-- How many may hold KEYS[1] at once. It follows holders.lua.
local function capacity_of(token)
  local limit = limit_of(token)
  return limit == 0 and math.huge or limit or 1
end

-- The size of a group is not known, so it counts as more than any number of permits.
local function weight_of(token)
  return string.sub(token, -3) == ':00' and 2 ^ 31 or 1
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
  if not limit_of(redis.call('ZRANGE', KEYS[1], 0, 0)[1]) then
    return 1, 1
  end
  redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now())
  local count, capacity = 0, math.huge
  for _, sharer in ipairs(redis.call('ZRANGE', KEYS[1], 0, -1)) do
    count, capacity = count + weight_of(sharer), math.min(capacity, capacity_of(sharer))
  end
  return count, capacity
end

-- Counts the token in, and says whether it fits.
local function with(token, count, capacity)
  count, capacity = count + weight_of(token), math.min(capacity, capacity_of(token))
  return count <= capacity, count, capacity
end
