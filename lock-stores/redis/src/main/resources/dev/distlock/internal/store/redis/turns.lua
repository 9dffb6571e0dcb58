-- The hand-off at a release. A waiter that is ready gets its whole lease at once. It follows
-- queue.lua. KEYS[3] is what ready.lua writes.

-- Not on the wake-up channel, where an older instance takes every message for a lock's name.
local function tell(hold_id, news)
  redis.pcall('PUBLISH', ARGV[1] .. instance_of(hold_id) .. ':turn', news .. '\n' .. KEYS[1])
end

local function grant_if_ready(hold_id)
  local ready = redis.call('GET', KEYS[3]) or ''
  local lease, waiting = string.match(ready, '^(%d+) (.+)$')
  if waiting ~= hold_id then
    return false
  end
  put(hold_id, lease)
  redis.call('DEL', KEYS[3])
  tell(hold_id, 'granted ' .. ready)
  return true
end

local function pass_turn(caller, held)
  local left, moved = hand_off(caller, grant_if_ready)
  if moved and left[1] and not sharing(left[1].hold_id) then
    tell(left[1].hold_id, 'next')
  end
  if held or moved then
    wake_resting(left)
  end
end

