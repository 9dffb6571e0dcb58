-- Releases an exclusive hold that nobody waits for. It comes before the rest of the release
-- script, whose functions cost more to define than this does to run. That is why it peeks at
-- the mode itself.
if ARGV[3] == '0' and string.sub(ARGV[2], -1) == 'x'
    and redis.pcall('GET', KEYS[1]) == ARGV[2] and redis.call('PTTL', KEYS[2]) == -2 then
  redis.call('DEL', KEYS[1])
  return 'yes'
end

