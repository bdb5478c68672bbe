-- Collects at every depth up to a stack's limit, and then twenty times more.
local mode, way = ...
collectgarbage(mode)

local ways = {}
function ways.pcall() collectgarbage() pcall(ways.pcall) end
function ways.index()
  local t = setmetatable({}, {__index = function(t, k) collectgarbage() return t[k] end})
  return t.x
end
function ways.coroutine() collectgarbage() coroutine.wrap(ways.coroutine)() end
-- A hook of the script's leaves no room for ours.
function ways.hooked()
  debug.sethook(function() end, "", 1e6)
  ways.pcall()
  debug.sethook()
end

pcall(ways[way])
kept = {}
for i = 1, 2e4 do kept[i] = {i} end
for _ = 1, 20 do collectgarbage() end
io.write(("%d\n"):format(collectgarbage("count") * 1024))
