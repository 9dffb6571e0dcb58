-- Writes a value and adds its event, in one step that nobody can come between.
-- Keys: timeline, key. Arguments: value, seconds to keep it, most events to keep, then
-- the event's fields and values.
-- Replies: nothing.
local timeline, key, value, seconds, maxEvents = KEYS[1], KEYS[2], ARGV[1], ARGV[2], ARGV[3]

redis.call('SET', key, value, 'EX', seconds)
redis.call('XADD', timeline, 'MAXLEN', maxEvents, '*', unpack(ARGV, 4))
