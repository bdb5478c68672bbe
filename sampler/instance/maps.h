/* SPDX-License-Identifier: MIT */
/* Raising a peak just before a fall. See maps.c. */
#ifndef HTALLY_SAMPLER_INSTANCE_MAPS_H
#define HTALLY_SAMPLER_INSTANCE_MAPS_H

#include "sampler/instance/instance.h"

static inline void htally_note_rise(struct htally_entry *entry)
{
	/* A needless store would take the cache line from every other CPU. */
	if (unlikely(!load_relaxed(&entry->rose)))
		store_relaxed(&entry->rose, true);
}

void htally_raise_before_fall(struct htally_entry *entry);

#endif
