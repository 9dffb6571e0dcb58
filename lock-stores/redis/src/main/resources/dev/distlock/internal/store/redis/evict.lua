-- Wakes the instance of a hold that is being released by force, so that it checks its lease.
-- It comes before release.lua, and has that script's keys and arguments.
if not holds(ARGV[2]) then
  return 'no'
end
redis.pcall('PUBLISH', ARGV[1] .. instance_of(ARGV[2]), KEYS[1])

