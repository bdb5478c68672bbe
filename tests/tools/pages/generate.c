// SPDX-License-Identifier: MIT
/* generate MEGABYTES STYLE: a page profile of 3,000 types, on standard output. */
#include <string.h>

#include "tests/tools/pages/heap.h"

#define TYPES 3000

static const char *name_of(int type)
{
	static const char *const common[] = {
		"String",	 "Memory{Any}",		"SimpleVector",
		"Array{Any, 1}", "Core.MethodInstance", "Int64",
	};
	static char name[128];

	if (type < (int)(sizeof(common) / sizeof(*common)))
		return common[type];
	if (type % 8)
		snprintf(name, sizeof(name), "Tuple{Symbol, Main.Node%d}",
			 type);
	else
		snprintf(name, sizeof(name),
			 "Tuple{Main.var\"#f#%d\"{Int64}, Array{Float64, 1}}",
			 type);
	return name;
}

static ssize_t count_and_write(void *total, const char *data, size_t size)
{
	*(uint64_t *)total += size;
	return (ssize_t)fwrite(data, 1, size, stdout);
}

int main(int argc, char **argv)
{
	const cookie_io_functions_t io = { .write = count_and_write };
	struct rng rng = rng_new(0);
	enum heap_style style;
	struct heap_page page;
	uint64_t total = 0, goal;
	FILE *out;

	if (argc != 3)
		return 2;
	goal = strtoull(argv[1], NULL, 10) * 1000000;
	style = !strcmp(argv[2], "julia")  ? HEAP_JULIA :
		!strcmp(argv[2], "pretty") ? HEAP_PRETTY :
					     HEAP_COMPACT;
	out = fopencookie(&total, "w", io);
	if (!out)
		return 1;
	fputs("{\"pages\": [", out);
	for (bool first = true; total < goal && !ferror(out); first = false) {
		fputs(first ? "" : ",", out);
		heap_fill(&page, &rng, TYPES);
		heap_write(out, &page, name_of, style);
	}
	fputs("]}", out);
	return fclose(out) || fclose(stdout);
}
