-- SPDX-License-Identifier: MIT
-- Three functions allocate alike, and one of them keeps what it makes.
local kept = {}

local function parse(i)
	local text = string.rep("p", 200) .. i
	return #text
end

local function remember(i)
	local text = string.rep("r", 200) .. i -- the leak
	kept[i] = text
	return #text
end

local function render(i)
	local text = string.rep("x", 200) .. i
	return #text
end

local sum = 0
for i = 1, 100000 do
	sum = sum + parse(i) + remember(i) + render(i)
end
print(sum)
