/* SPDX-License-Identifier: MIT */
/*
 * A census is an image: a header, chunks of pages, and the names of types.
 *
 * Each writer takes a chunk of the draft with one add and fills it alone, so
 * writers share no other word. A page never spans chunks: one that outgrows
 * its chunk moves to a new one. Once the writers have closed, the draft is
 * sealed and becomes the latest image, and the image before it is the next
 * draft. Both are private memory, resident only as far as they were used.
 *
 * A page is a row of LEB128 numbers: address, size * 2 + large, object size,
 * then count and type + 1 (modulo 2^32, so garbage is 0) for each run, then 0.
 * A page of mixed sizes has the object size 0. Its runs count bytes, and a live
 * one has a third number: the objects that start in it.
 * A name is a 32-bit type, and a string with its NUL.
 */
#ifndef HTALLY_STATS_CENSUS_IMAGE_H
#define HTALLY_STATS_CENSUS_IMAGE_H

#include <heaptally/census.h>

#include "lib/strings.h"
#include "stats/stats.h"

#define HTALLY_CENSUS_SPACE_MAX (UINT64_C(1) << 30)
#define HTALLY_CENSUS_PAGE_MAX (UINT64_C(1) << 48)

#define HTALLY_CENSUS_COLLECTED 0x1u

struct htally_census_header {
	uint32_t size; /* of this, which may grow; the chunks follow */
	uint32_t flags;
	uint64_t chunks_size;
	uint64_t names_size;
	uint64_t number;
	uint64_t time_ns;
	uint64_t duration_ns;
	uint64_t pages_lost;
	uint64_t pages_invalid;
	uint64_t space;
	uint64_t threads_missing;
};

struct htally_census_chunk {
	uint32_t size; /* with this header; a multiple of 8 */
	uint32_t used; /* by the whole pages that follow */
};

struct htally_census_draft {
	struct htally_census_header *image;
	uint64_t space; /* for chunks */
	uint64_t taken; /* may pass @space */
	uint64_t pages_lost;
	uint64_t pages_invalid;
	uint64_t closed_ns;
	uint64_t *raises_lost; /* for htally_raise() */
	/* A byte for each string id: whether a census has had that type. */
	uint8_t *types;
	uint32_t type_limit;
};

struct htally_census_images {
	struct htally_census_draft draft;
	const struct htally_strings *strings;
	struct htally_process *process; /* the owner sets this first */
	/* Changed under htally_lock(). Its number is 0 until it is a census. */
	struct htally_census_header *latest;
	char *memory;
	size_t memory_size;
};

static inline uint64_t
htally_census_image_size(const struct htally_census_header *image)
{
	return image->size + image->chunks_size + image->names_size;
}

/* Returns 0 or -ENOMEM. */
int htally_census_images_map(struct htally_census_images *images,
			     uint64_t space,
			     const struct htally_strings *strings);
void htally_census_images_unmap(struct htally_census_images *images);
/* For a forked child, which starts with no census. */
void htally_census_images_forget(struct htally_census_images *images);

/* Empties the draft, and returns its header to be filled in. Wait-free. */
struct htally_census_header *
htally_census_draft_start(struct htally_census_draft *draft);
/* Completes the draft and makes it the latest. Takes htally_lock(). */
void htally_census_seal(struct htally_census_images *images);

/* Copies the latest to *@copy, for htally_vm_unmap(); NULL if there is none. */
int htally_census_copy(const struct htally_census_images *images, char **copy,
		       size_t *size);

/* The public calls, less the instance. */
void htally_census_writer_start(struct htally_census_writer *writer,
				struct htally_census_draft *draft);
void htally_census_writer_finish(struct htally_census_writer *writer,
				 uint64_t now);

#endif
