-- SPDX-License-Identifier: MIT
-- churn.lua MODE ENDING: makes and drops every type, then prints Lua's count.
collectgarbage(arg[1])
math.randomseed(7)
local kept = {}
local makers = {
	function(n) return ("s"):rep(n * 9) end,
	function(n) return { table.unpack(kept, 1, 0), n } end,
	function(n) return function() return n end end,
	function(n) return load("return " .. n) end,
	function(n) return select(2, pcall(error, { n })) end,
	function() return io.tmpfile():close() end,
	function(n)
		local t = setmetatable({}, { __gc = function() kept[n] = {} end })
		for i = 1, n do t[i], t[-i] = i, i end
		return t
	end,
	function(n)
		local function dive(d) return d > 0 and 1 + dive(d - 1) or coroutine.yield() end
		local co = coroutine.wrap(dive)
		co(n)
		return co
	end,
}
for _ = 1, 4000 do
	kept[math.random(500)] = makers[math.random(#makers)](math.random(300))
end
-- Finalizers of our own would change the count as the state closes.
kept[0] = { table.unpack(makers) }
for _ = 1, 3 do
	for i = 1, 500 do
		if type(kept[i]) == "table" then kept[i] = nil end
	end
	collectgarbage()
end

-- Nothing from here on allocates.
io.write(math.tointeger(collectgarbage("count") * 1024), "\n")
io.stdout:flush()
if arg[2] == "wait" then
	io.read(0)
elseif arg[2] ~= "return" then
	os.exit(0, arg[2] == "close")
end
