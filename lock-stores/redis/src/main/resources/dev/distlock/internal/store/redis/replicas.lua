-- Counts this master's replicas. It changes nothing.
-- Keys: a key that never exists, for a proxy to route by. None in a Cluster.
-- Arguments: the run id and the count that the caller last accepted.
-- Replies: "replica" if this is no master, "refused <reason>" if it will not tell, or
-- "master <run id> <working replicas> <known replicas> <ms since the Cluster was heard, or -1>".
local SILENT_SECONDS = 4

local info = redis.pcall('INFO', 'replication')
local server = redis.pcall('INFO', 'server')
if type(info) ~= 'string' or type(server) ~= 'string' then
  return 'refused ' .. (info.err or server.err)
end
if string.find(info, 'role:slave') then
  return 'replica'
end
local run_id = string.match(server, 'run_id:(%w+)') or 'unknown'

-- A replica that lags still answers, and could be promoted, so it counts. Redis reads two
-- clocks for its silence, which can come out as -1.
local listed, known, working = 0, 0, 0
for state, offset, silence in string.gmatch(info, 'state=([%w_]+),offset=(%d+),lag=(%-?%d+)') do
  listed = listed + 1
  if state == 'online' and tonumber(silence) < SILENT_SECONDS then
    known = known + 1
    -- While it loads its copy, which can take minutes, it is online at offset 0.
    if offset ~= '0' or string.find(info, 'master_repl_offset:0%s') then
      working = working + 1
    end
  end
end
if listed ~= tonumber(string.match(info, 'connected_slaves:(%d+)') or -1) then
  return 'refused INFO does not list them'
end

-- The replicas that the Cluster knows, and when a majority of its masters last answered this one.
local function ask_cluster(nodes)
  local myself = string.match(nodes, '(%x+) %S+ myself')
  local replicas, answered = 0, {}
  for id, master, pong, slots in string.gmatch(nodes, '(%x+) %S+ %S+ (%S+) %d+ (%d+) %d+ %a+([^\n]*)') do
    if master == myself then
      replicas = replicas + 1
    elseif id ~= myself and string.find(slots, ' %d') then
      answered[#answered + 1] = tonumber(pong)
    end
  end
  table.sort(answered, function(a, b) return a > b end)
  local majority = answered[math.ceil(#answered / 2)]
  local time = redis.call('TIME')
  return replicas, majority and math.max(0, time[1] * 1000 + time[2] / 1000 - majority) or -1
end

local heard = -1
if #KEYS == 0 and (run_id ~= ARGV[1] or working < tonumber(ARGV[2])) then
  local nodes = redis.pcall('CLUSTER', 'NODES')
  if type(nodes) == 'string' then
    local replicas
    replicas, heard = ask_cluster(nodes)
    known = math.max(known, replicas)
  end
end
return string.format('master %s %d %d %.0f', run_id, working, known, heard)
