// SPDX-License-Identifier: MIT
#include "stats/mappings/pagemap.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's struct pm_scan_arg, which older headers lack. */
struct scan {
	uint64_t size, flags;
	uint64_t start, end, walk_end;
	uint64_t runs, run_count, max_pages;
	uint64_t inverted, required, any_of, returned;
};

#define SCAN_REQUEST _IOWR('f', 16, struct scan)
#define IS_PRESENT (1 << 3)
#define IS_ZERO_PAGE (1 << 5)
#define WORD_PRESENT (UINT64_C(1) << 63)

static int by_scan(struct htally_pagemap *map, uint64_t *from, uint64_t to,
		   uint64_t most)
{
	struct scan scan = {
		.size = sizeof(scan),
		.start = *from,
		.end = to,
		.runs = (uintptr_t)map->runs,
		.run_count = ARRAY_SIZE(map->runs),
		.max_pages = most,
		.inverted = IS_ZERO_PAGE,
		.required = IS_PRESENT | IS_ZERO_PAGE,
		.returned = IS_PRESENT,
	};
	const long count =
		syscall(SYS_ioctl, map->fd,
			(unsigned long)(uint32_t)SCAN_REQUEST, &scan);

	if (count < 0 || scan.walk_end <= *from)
		return -1;
	*from = scan.walk_end;
	return (int)count;
}

static int by_words(struct htally_pagemap *map, uint64_t *from, uint64_t to)
{
	const uint64_t words =
		MIN_OF((to - *from) / map->page, ARRAY_SIZE(map->entries));
	const long size = (long)(words * sizeof(*map->entries));
	int count = 0;

	if (words > map->words ||
	    syscall(SYS_pread64, map->fd, map->entries, size,
		    *from / map->page * sizeof(*map->entries)) != size)
		return -1;
	map->words -= words;
	for (uint64_t i = 0; i < words; i++, *from += map->page) {
		if (!(map->entries[i] & WORD_PRESENT))
			continue;
		if (!count || map->runs[count - 1].end != *from)
			map->runs[count++].start = *from;
		map->runs[count - 1].end = *from + map->page;
	}
	return count;
}

int htally_pagemap_next(struct htally_pagemap *map, uint64_t *from, uint64_t to,
			uint64_t most)
{
	int count;

	if (map->fd < 0)
		return -1;
	count = map->by_words ? -1 : by_scan(map, from, to, most);
	map->by_words = count < 0;
	return map->by_words ? by_words(map, from, to) : count;
}
