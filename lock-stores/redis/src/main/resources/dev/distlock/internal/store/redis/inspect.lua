-- Describes a lock. Another library's value may be a secret, and is left out.
-- Keys: lock, queue.
-- Replies: a line for each holder, "<ms left, or -1> <hold id, if it is one>", and then a
-- line "queued <hold id>" for each waiting instance, next first.
local lines, found = {}, kind()

-- An older instance may have a line break in its name.
local function printable(hold_id)
  return (string.gsub(hold_id, '%c', ' '))
end

local function describe(millis, value)
  local is_hold_id = parts(value) and printable(value) == value
  lines[#lines + 1] = string.format('%.0f %s', millis, is_hold_id and value or '')
end

if found == 'zset' and sharing(redis.call('ZRANGE', KEYS[1], 0, 0)[1]) then
  local sharers = redis.call('ZRANGE', KEYS[1], 0, -1, 'WITHSCORES')
  for i = 1, #sharers, 2 do
    if sharers[i + 1] - now() > 0 then
      describe(sharers[i + 1] - now(), sharers[i])
    end
  end
elseif found ~= 'none' then
  describe(redis.call('PTTL', KEYS[1]), found == 'string' and redis.call('GETRANGE', KEYS[1], 0, 511) or '')
end
for _, entry in ipairs(live_entries()) do
  lines[#lines + 1] = 'queued ' .. printable(entry.hold_id)
end
return table.concat(lines, '\n')
