/* SPDX-License-Identifier: MIT */
/*
 * What a process's own memory says of the mappings that nobody saw being made.
 * The kernel does the reading, so one that has just gone is only an error.
 */
#ifndef HTALLY_STATS_MAPPINGS_HEADERS_H
#define HTALLY_STATS_MAPPINGS_HEADERS_H

#include <elf.h>
#include <sys/types.h>
#include <sys/uio.h>

#include "lib/proc.h"

#define HTALLY_PEEK_PAGES 256

struct htally_peeker {
	pid_t pid;
	uint64_t page;
	bool by_file; /* we may be under a seccomp filter */
	long memory;  /* then, /proc/PID/mem; or -1 */
	struct htally_residence residence;
	bool refused; /* we may not read this process */
	struct iovec places[HTALLY_PEEK_PAGES];
	uint64_t heads[HTALLY_PEEK_PAGES][4];
	Elf64_Phdr segments[32];
};

/* For @pid, or 0 for this process. Close the residence's pagemap, and @memory. */
void htally_peeker_open(struct htally_peeker *peeker, pid_t pid);

/*
 * Whether the page of @address is known to be resident. To read one that is not
 * would bring it in, or wait for ever for a handler of userfaultfd.
 */
bool htally_peek_is_harmless(const struct htally_peeker *peeker,
			     uint64_t address);

/* False if the word at @address is known not to hold that address. */
bool htally_peek_witness(struct htally_peeker *peeker, uint64_t address);

/* Where the static data of the module loaded at @base ends; or 0. */
uint64_t htally_peek_image_end(struct htally_peeker *peeker, uint64_t base);

/*
 * Looks at @count pages for the start of one of glibc's heaps or mapped chunks.
 * Returns its size, or 0, and moves *@at to it or past them all.
 */
uint64_t htally_peek_glibc(struct htally_peeker *peeker, uint64_t *at,
			   uint64_t count);

#endif
