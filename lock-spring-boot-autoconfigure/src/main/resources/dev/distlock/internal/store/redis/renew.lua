-- Extends a hold. It names one key only, so it works while the key's slot migrates.
-- Keys: lock. Arguments: token, lease in ms.
-- Replies: "yes", or "no" if the token does not hold the lock.
local token, lease = ARGV[1], tonumber(ARGV[2])

if not holds(token) then
  return 'no'
end
extend(token, lease)
return 'yes'
