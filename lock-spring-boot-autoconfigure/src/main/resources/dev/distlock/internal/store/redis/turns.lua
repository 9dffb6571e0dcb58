-- Hands the lock on, so that a waiter that is ready need not come for it. It follows
-- queue.lua. KEYS[3] is what ready.lua writes.

-- Not on the wake-up channel, where an older instance takes every message for a lock's name.
local function tell(token, news)
  redis.pcall('PUBLISH', ARGV[1] .. instance_of(token) .. ':turn', news .. '\n' .. KEYS[1])
end

local function grant_if_ready(token)
  local ready = redis.call('GET', KEYS[3]) or ''
  local lease, waiting = string.match(ready, '^(%d+) (.+)$')
  if waiting ~= token then
    return false
  end
  put(token, lease)
  redis.call('DEL', KEYS[3])
  tell(token, 'granted ' .. ready)
  return true
end

local function pass_turn(caller)
  local following = hand_off(caller, grant_if_ready)
  if following and not sharing(following) then
    tell(following, 'next')
  end
end

