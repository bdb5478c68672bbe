/* SPDX-License-Identifier: MIT */
/*
 * Asking the kernel about a process's memory, also from inside its allocator:
 * nothing here calls malloc(), or is a cancellation point.
 */
#ifndef HTALLY_LIB_PROC_H
#define HTALLY_LIB_PROC_H

#include <sys/types.h>

#include "lib/compiler.h"

/* A file of /proc for @pid, or for this process if that is 0. Returns it, or -1. */
long htally_proc_open(pid_t pid, const char *leaf);
void htally_proc_close(long fd);

/*
 * Whether we may be under a seccomp filter. Common ones kill for a call that few
 * programs make, such as mincore(), so only files are read then.
 */
bool htally_proc_is_filtered(void);

#define HTALLY_RESIDENT_PAGES 64

struct htally_residence {
	long pagemap;	 /* or -1 */
	bool by_mincore; /* without that, for this process */
	uint32_t page;
};

/* A process that has changed its user may not open its own pagemap. */
struct htally_residence htally_residence_open(pid_t pid);

/*
 * Sets a bit of *@resident for each of up to HTALLY_RESIDENT_PAGES pages that is.
 * Returns 0 or -errno.
 */
int htally_resident_pages(const struct htally_residence *from, uint64_t address,
			  uint32_t pages, uint64_t *resident);

#endif
