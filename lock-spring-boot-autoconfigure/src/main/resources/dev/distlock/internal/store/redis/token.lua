-- The parts of a token, for the scripts that follow.
--
-- A token is <instance name>:<instance id>:<sequence>:<mode>. The mode is x for an
-- exclusive hold, 0 for a reader, 00 for a group of readers, and otherwise a number of
-- permits.

-- Instance id, sequence and mode; nil for text that is no token.
local function parts(token)
  return string.match(token, ':(%w+):(%w+):(x?%d*)$')
end

local function instance_of(token)
  return (parts(token))
end

local function sequence_of(token)
  local _, sequence = parts(token)
  return tonumber(sequence)
end

-- How many holders it allows, which is nil unless it is shared; and as how many it counts.
local function sharing(token)
  local _, _, mode = parts(token)
  local number = tonumber(mode or '')
  if number == 0 then
    -- The size of a group is not known, so it counts as more than any number of permits.
    return math.huge, mode == '00' and 2 ^ 31 or 1
  end
  return number, 1
end

-- What stands for the token during a minimum hold.
local function marker_for(token)
  local _, sequence, mode = parts(token)
  local tail = sequence .. ':' .. mode
  return string.sub(token, 1, -#tail - 1) .. 'kept' .. tail
end

