-- Reads the reports that have not expired.
-- Keys: as for post.lua.
-- Arguments: the most reports, and the most bytes of text.
-- Replies: "<author> <age in ms> <text>" for each, with a form feed between them. A text
-- that does not fit is empty.
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local most, room = tonumber(ARGV[1]), tonumber(ARGV[2])

local found = {}
local authors = redis.call('ZRANGE', KEYS[2], -most, -1, 'WITHSCORES')
for i = 1, #authors, 2 do
  if tonumber(authors[i + 1]) > now then
    local stored = room > 0 and redis.call('HGET', KEYS[1], authors[i]) or ''
    local written, start = string.match(stored, '^(%d+) ()')
    room = room - #stored
    found[#found + 1] = string.format('%s %.0f ', authors[i], math.max(0, now - (written or now)))
        .. (written and room >= 0 and string.sub(stored, start) or '')
  end
end
return table.concat(found, '\f')
