/* SPDX-License-Identifier: MIT */
/*
 * Which module an address lies in, and that module's number.
 *
 * A module is known by its address, path and build id together, and gets a
 * number when a walk first meets it. Nothing tells us of dlclose(), so a walk
 * identifies each module afresh before it believes what is cached under that
 * number. Only the residents, which can never be unloaded, are spared this.
 */
#ifndef HTALLY_LIB_UNWIND_MODULES_H
#define HTALLY_LIB_UNWIND_MODULES_H

#include <limits.h>

#include "lib/strings.h"
#include "lib/unwind/frame.h"
#include "lib/unwind/image.h"

/* Bit n - 1 stands for module n. */
struct htally_module_set {
	uint64_t words[HTALLY_MODULES_MAX / 64];
};

struct htally_resident {
	struct htally_image image;
	const char *real_path; /* or NULL */
	uint64_t file_size;
	uint64_t file_mtime_ns;
};

struct htally_modules {
	struct htally_module_set resident_set;
	struct htally_module_record *records;
	const struct htally_room *room; /* of the records; may be NULL */
	struct htally_strings *strings;
	uint32_t used;
	uint32_t resident_count;
	/* The program's .eh_frame, if the linker gave it no index. */
	struct htally_span bare_frames;
	size_t headers_offset; /* see find_headers_offset() */
	bool asks_kernel; /* for the file of each module that is not resident */
	char program[PATH_MAX];
	char folder[PATH_MAX]; /* what relative paths start from, with a '/' */
	struct htally_resident residents[HTALLY_MODULES_MAX];
	uint64_t index[2 * HTALLY_MODULES_MAX]; /* identity << 16 | number */
	struct htally_span spans[HTALLY_MODULES_MAX];
	char real_paths[128 * HTALLY_MODULES_MAX]; /* the residents' */
};

/* @modules starts zeroed. */
void htally_modules_init(struct htally_modules *modules,
			 struct htally_module_record *records,
			 struct htally_strings *strings);
/* True if numbers were withdrawn, since the child lacks their records. */
bool htally_modules_fork_child(struct htally_modules *modules);

/* The rest take no lock, and make no system call unless asks_kernel is set. */

bool htally_modules_find(const struct htally_modules *modules,
			 uintptr_t address, struct htally_image *image);
/* Whether there is one at @address. It reads nothing of one that may be going. */
bool htally_modules_have(const struct htally_modules *modules,
			 uintptr_t address);
/* From 1; or 0 if the table is full. */
uint32_t htally_modules_number(struct htally_modules *modules,
			       const struct htally_image *image);

#endif
