-- Stands in for queue.lua while the slot migrates, when Redis refuses a script with two
-- keys. Nobody waits in turn, and the caller enters if it fits.
local asking

local function superseded() return false end
local function enqueue(hold_id) asking = hold_id end
local function dequeue() asking = nil end
local function live_entries() return {} end
local function wake_resting() end

local function hand_off()
  if asking and fits(asking) then
    put(asking, ARGV[3])
  end
  return {}, false
end
