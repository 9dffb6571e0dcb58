-- Takes free keys in order, each for an exclusive hold id, and stops at the first that is not.
-- Keys: the locks. Arguments: lease in ms, and a hold id for each lock.
-- Replies: how many were taken, or "no" for none.
local taken = 0
for i = 1, #KEYS do
  -- An error would hide from the caller what has been taken so far.
  local set = redis.pcall('SET', KEYS[i], ARGV[i + 1], 'NX', 'PX', ARGV[1])
  if not (set and set.ok) then
    if redis.pcall('GET', KEYS[i]) ~= ARGV[i + 1] then
      break
    end
    -- An earlier run of this command took it. WAIT needs a write to confirm.
    redis.call('PEXPIRE', KEYS[i], math.max(redis.call('PTTL', KEYS[i]), ARGV[1]))
  end
  taken = i
end
return taken > 0 and tostring(taken) or 'no'
