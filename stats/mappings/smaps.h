/* SPDX-License-Identifier: MIT */
/* Reading /proc/PID/smaps, with no malloc(), locale or cancellation point. */
#ifndef HTALLY_STATS_MAPPINGS_SMAPS_H
#define HTALLY_STATS_MAPPINGS_SMAPS_H

#include "lib/compiler.h"

enum htally_area_type {
	HTALLY_AREA_ANONYMOUS,
	HTALLY_AREA_BREAK, /* [heap] */
	HTALLY_AREA_MAIN_STACK,
	HTALLY_AREA_KERNEL, /* [vdso] and the like */
	HTALLY_AREA_FILE,
	HTALLY_AREA_SHARED, /* with no file that anyone could open */
};

/* One of the kernel's. It joins neighbours that are alike, whoever made them. */
struct htally_area {
	uint64_t start;
	uint64_t end;
	uint64_t offset; /* in its file */
	uint64_t rss;
	uint64_t huge;
	enum htally_area_type type;
};

struct htally_smaps {
	char text[16384];
	char line[128]; /* longer ones are cut */
};

typedef void htally_area_fn(const struct htally_area *area, void *arg);

/* Calls @fn for each, by rising address. Returns 0 or -errno. */
int htally_smaps_read(struct htally_smaps *buffers, long fd, htally_area_fn *fn,
		      void *arg);

#endif
