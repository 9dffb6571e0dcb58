-- The fencing token that follows a counter's value. It follows holders.lua. The clock keeps
-- tokens rising if the counter is lost.
local function number_after(last, least)
  return string.format('%.0f', math.max(micros(), tonumber(last or 0) + 1, least))
end

