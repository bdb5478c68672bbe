// SPDX-License-Identifier: MIT
#include "tools/util/human.h"

#include <stdio.h>
#include <string.h>

#include "export/format/escape.h"

static struct human scaled(double bytes, const char *plus)
{
	static const char *const units[] = { "B",   "KiB", "MiB", "GiB",
					     "TiB", "PiB", "EiB" };
	double value = bytes < 0 ? -bytes : bytes;
	struct human out;
	size_t unit = 0;
	int decimals = 0;

	/* The limits are where printf() would round up to one more digit. */
	for (; value >= 1023.5 && unit < ARRAY_SIZE(units) - 1; unit++)
		value /= 1024;
	if (unit && value < 99.95)
		decimals = value < 9.995 ? 2 : 1;
	snprintf(out.text, sizeof(out.text), "%s%.*f %s",
		 bytes < 0 ? "-" : plus, decimals, value ? value : 0,
		 units[unit]);
	return out;
}

struct human human_size(double bytes)
{
	return scaled(bytes, "");
}

struct human human_change(double bytes)
{
	return scaled(bytes, bytes > 0 ? "+" : "");
}

struct human human_time(uint64_t ns)
{
	static const struct {
		const char *name;
		double in_next;
	} units[] = {
		{ "ns", 1000 }, { "us", 1000 }, { "ms", 1000 }, { "s", 60 },
		{ "min", 60 },	{ "h", 24 },	{ "d", 0 },
	};
	double value = (double)ns;
	struct human out;
	size_t unit = 0;

	while (units[unit].in_next && value >= units[unit].in_next - 0.5)
		value /= units[unit++].in_next;
	snprintf(out.text, sizeof(out.text), "%.*f%s", unit && value < 9.95,
		 value, units[unit].name);
	return out;
}

const char *human_name(char *buf, size_t size, const char *name)
{
	static const char dots[] = "...";
	size_t used = 0, cut = 0;

	while (*name) {
		uint32_t code = 0;
		const size_t len =
			htally_escape_keeps(name, HTALLY_AS_TERMINAL, &code);
		const size_t need = len ? len : HTALLY_ESCAPE_GROWTH;

		if (used + need >= size) {
			memcpy(buf + cut, dots, sizeof(dots));
			return buf;
		}
		if (len)
			memcpy(buf + used, name, len);
		else
			htally_escape_byte(buf + used, *name);
		name += len ? len : 1;
		used += need;
		if (used + sizeof(dots) <= size)
			cut = used;
	}
	buf[used] = '\0';
	return buf;
}
