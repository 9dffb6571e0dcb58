-- Checks a fencing token and writes, in one step that nobody can come between.
-- Keys: row. Arguments: token, value, seconds to keep the row.
-- Replies: 1 if it wrote, or 0 if a higher token has written.
local row, token, value, seconds = KEYS[1], ARGV[1], ARGV[2], ARGV[3]

if tonumber(token) < tonumber(redis.call('HGET', row, 'token') or 0) then
  return 0
end
redis.call('HSET', row, 'token', token, 'value', value)
redis.call('EXPIRE', row, seconds)
return 1
