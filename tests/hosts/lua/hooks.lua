-- SPDX-License-Identifier: MIT
-- Prints what a script's own hooks see.
local gethook = debug.gethook
local function work()
	local t = {}
	for i = 1, 2000 do t[i % 7] = { tostring(i) } end
end

for _, setting in ipairs { { "l" }, { "c" }, { "r" }, { "", 100 }, { "crl", 7 } } do
	local events = 0
	local function hook() events = events + 1 end
	work()
	debug.sethook(hook, table.unpack(setting))
	work()
	local seen, mask, count = gethook()
	debug.sethook()
	print(events, seen == hook, mask, count)
end

local co = coroutine.create(function()
	while true do coroutine.yield({}) end
end)
for _ = 1, 2000 do
	coroutine.resume(co)
	assert(gethook() == nil and gethook(co) == nil)
	debug.sethook(gethook())
end

debug.sethook(function() error("too slow", 0) end, "", 10000)
print(pcall(function() while true do work() end end))
debug.sethook()
