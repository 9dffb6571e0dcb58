-- The parts of a hold id, for the scripts that follow.
--
-- A hold id is <instance name>:<instance id>:<sequence>:<mode>. The mode is x for an
-- exclusive hold, 0 for a reader, 00 for a group of readers, and otherwise a number of
-- permits.

-- Instance id, sequence and mode; nil for text that is no hold id.
local function parts(hold_id)
  return string.match(hold_id, ':(%w+):(%w+):(x?%d*)$')
end

local function instance_of(hold_id)
  return (parts(hold_id))
end

local function sequence_of(hold_id)
  local _, sequence = parts(hold_id)
  return tonumber(sequence)
end

-- How many holders it allows, which is nil unless it is shared; and as how many it counts.
local function sharing(hold_id)
  local _, _, mode = parts(hold_id)
  local number = tonumber(mode or '')
  if number == 0 then
    -- The size of a group is not known, so it counts as more than any number of permits.
    return math.huge, mode == '00' and 2 ^ 31 or 1
  end
  return number, 1
end

-- What stands for the hold id during a minimum hold.
local function marker_for(hold_id)
  local _, sequence, mode = parts(hold_id)
  local tail = sequence .. ':' .. mode
  return string.sub(hold_id, 1, -#tail - 1) .. 'kept' .. tail
end

