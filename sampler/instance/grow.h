/* SPDX-License-Identifier: MIT */
/* Reserving more of a growing recording. These make system calls. */
#ifndef HTALLY_SAMPLER_INSTANCE_GROW_H
#define HTALLY_SAMPLER_INSTANCE_GROW_H

#include <sys/vfs.h>

#include "sampler/instance/instance.h"

/* What may come before the next call. */
struct htally_ahead {
	uint64_t samples;
	uint64_t events;
};

/* Both return 0 or -errno; -EAGAIN if it is too soon after a refusal to ask. */
int htally_grow_ahead(struct htally *tally, struct htally_ahead ahead);
int htally_grow_all(struct htally *tally);
int htally_grow_section(struct htally *tally, enum htally_section id,
			uint64_t bytes);
/* As htally_reserve(), for the first @bytes of one section. It may set errno. */
int htally_reserve_section(struct htally *tally, enum htally_section id,
			   uint64_t bytes);

/* Gives blocks to the pages between two addresses. Returns 0 or -errno. */
int htally_populate(uintptr_t from, uintptr_t to);

static inline uint64_t htally_free_bytes(const struct statfs *disk)
{
	return (uint64_t)disk->f_bavail * (uint64_t)disk->f_bsize;
}

#endif
