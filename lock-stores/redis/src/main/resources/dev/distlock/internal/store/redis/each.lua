-- Runs another script, which precedes it as the function `once`, for several locks.
-- Keys and arguments: how many runs there are as the first argument, and then those of
-- each run, which all have equally many.
-- Replies: a line for each run, which is empty if it failed.
local runs = tonumber(ARGV[1])
local keys, arguments, replies = #KEYS / runs, (#ARGV - 1) / runs, {}
for run = 0, runs - 1 do
  local done, reply = pcall(once, { unpack(KEYS, run * keys + 1, (run + 1) * keys) },
    { unpack(ARGV, run * arguments + 2, (run + 1) * arguments + 1) })
  -- A reply can quote another library's value, which must not pass for the next line.
  replies[run + 1] = done and (string.gsub(reply, '\n', ' ')) or ''
end
return table.concat(replies, '\n')
