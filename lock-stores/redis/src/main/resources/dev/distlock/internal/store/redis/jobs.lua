-- Reads the records of jobs.
-- Keys: as for post.lua.
-- Arguments: the most records, and perhaps the id of the only job to read.
-- Replies: the time in ms, and then a line "<id> <version> <record>" for each job.
local time = redis.call('TIME')
local lines = { string.format('%.0f', time[1] * 1000 + math.floor(time[2] / 1000)) }

local ids = ARGV[2] and { ARGV[2] } or redis.call('ZRANGE', KEYS[2], -tonumber(ARGV[1]), -1)
for _, id in ipairs(ids) do
  local text = string.match(redis.call('HGET', KEYS[1], id) or '', '^%d+ (%d+ .*)$')
  if text then
    lines[#lines + 1] = id .. ' ' .. text
  end
end
return table.concat(lines, '\n')
