-- Comes before post.lua, to write a job's record. The report's author is the job's id, and its
-- text is "<version> <record>".
-- Replies: "no" if another record of that version, or one of a later version, is stored.
local stored, version = string.match(redis.call('HGET', KEYS[1], ARGV[1]) or '', '^%d+ ((%d+) .*)$')
if stored and stored ~= ARGV[2] and tonumber(version) >= tonumber(string.match(ARGV[2], '^%d+')) then
  return 'no'
end

