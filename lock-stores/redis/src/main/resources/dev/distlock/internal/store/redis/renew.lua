-- Extends a hold. It names one key only, so it works while the key's slot migrates.
-- Keys: lock. Arguments: hold id, lease in ms.
-- Replies: "yes", or "no" if the hold id does not hold the lock.
local hold_id, lease = ARGV[1], tonumber(ARGV[2])

if not holds(hold_id) then
  return 'no'
end
extend(hold_id, lease)
return 'yes'
