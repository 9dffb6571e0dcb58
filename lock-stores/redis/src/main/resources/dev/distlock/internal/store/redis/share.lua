-- Puts a shared hold id in the place of an exclusive one, and lets in those who fit beside it.
-- Keys: lock, queue, a key that never exists. The last makes Redis refuse the script while
-- the slot migrates, when the script would otherwise fail just after its DEL.
-- Arguments: channel prefix, the old hold id, the new hold id, which keeps the old one's expiry.
-- Replies: "yes" if the new hold id holds the lock, or "no".
local old, new = ARGV[2], ARGV[3]

if holds(old) then
  local left = redis.call('PTTL', KEYS[1])
  redis.call('DEL', KEYS[1])
  put(new, left)
  hand_off(new)
elseif holds(new) then
  extend(new, 0)
else
  return 'no'
end
return 'yes'
