-- Puts one exclusive hold id in the place of another.
-- Keys: lock. Arguments: the old hold id, the new hold id, its lease in ms or 0 to keep the expiry.
-- Replies: "yes" if the new hold id holds the lock, or "no".
local old, new, lease = ARGV[1], ARGV[2], tonumber(ARGV[3])

if holds(old) then
  -- A full Redis accepts this write, and then lets the script go on.
  extend(old, 0)
  put(new, lease > 0 and lease or math.max(1, redis.call('PTTL', KEYS[1])))
elseif holds(new) then
  extend(new, lease)
else
  return 'no'
end
return 'yes'
