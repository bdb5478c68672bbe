-- SPDX-License-Identifier: MIT
-- Each marked line keeps COUNT empty tables, and nothing else is kept.
COUNT = tonumber(arg[1])
kept = {}
for i = 1, 8 * COUNT do kept[i] = false end
local n = 0

local function keep(value)
	n = n + 1
	kept[n] = value
end

local function plain(i)
	local sum = math.abs(i)
	if sum % 2 == 0 then
		sum = {} -- even
	else
		sum = {} -- odd
	end
	return sum
end

local function resumed()
	while true do
		local value = {} -- resumed
		coroutine.yield(value)
	end
end

local function inner()
	while true do
		local value = {} -- nested
		coroutine.yield(value)
	end
end

local function outer()
	local pull = coroutine.wrap(function() inner() end)
	while true do coroutine.yield((pull())) end
end

local function closing()
	for _ = 1, COUNT do
		local value = {} -- closed
		keep(value)
	end
end

for i = 1, 2 * COUNT do keep(plain(i)) end

local co = coroutine.create(function() resumed() end)
for _ = 1, COUNT do keep(select(2, coroutine.resume(co))) end

local pull = coroutine.wrap(function() outer() end)
for _ = 1, COUNT do keep(pull()) end

co = coroutine.create(function()
	local _ <close> = setmetatable({}, { __close = function() closing() end })
	coroutine.yield()
end)
coroutine.resume(co)
coroutine.close(co)

pcall(function() -- anonymous
	for _ = 1, COUNT do
		local value = {} -- protected
		keep(value)
	end
end)
