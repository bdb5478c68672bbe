// SPDX-License-Identifier: MIT
#include "stats/profile/profile.h"

#include "stats/profile/stacks.h"

/* Sizes the index of the stacks: a chunk of seven frames. */
#define TYPICAL_CHUNK 64

#define LIVE_DEFAULT (UINT32_C(1) << 16)
#define LIVE_DENSE (UINT32_C(1) << 20)
#define DENSE_DISTANCE (UINT64_C(64) << 10)

void htally_profile_plan(struct htally_profile *profile,
			 struct htally_region *region, uint32_t names,
			 const struct htally_opts *opts)
{
	/* A file's space is reserved, where anonymous memory is free unused. */
	if (opts->profile == HTALLY_SWITCH_DEFAULT)
		profile->kept =
			!*opts->record || opts->sample_bytes != HTALLY_OFF;
	else
		profile->kept = opts->profile == HTALLY_SWITCH_ON;
	if (!profile->kept)
		return;
	htally_region_plan(region, HTALLY_SECTION_STACKS, opts->stack_space,
			   HTALLY_CHILD_ZEROED);
	htally_sites_plan(region, names, opts->max_sites);
}

int htally_profile_init(struct htally_profile *profile,
			const struct htally_stats *stats, uint16_t *filter,
			const struct htally_opts *opts)
{
	const struct htally_region *region = stats->names->counters->region;
	uint32_t max_live = opts->max_live;
	int ret;

	if (!profile->kept)
		return 0;
	if (!max_live)
		max_live = opts->sample_bytes < DENSE_DISTANCE ? LIVE_DENSE :
								 LIVE_DEFAULT;
	ret = htally_intern_init(
		&profile->stacks,
		htally_region_section(region, HTALLY_SECTION_STACKS),
		opts->stack_space, TYPICAL_CHUNK);
	if (!ret)
		ret = htally_sites_init(&profile->sites, stats, region);
	return ret ? ret : htally_live_init(&profile->live, filter, max_live);
}

void htally_profile_exit(struct htally_profile *profile)
{
	htally_live_exit(&profile->live);
	htally_sites_exit(&profile->sites);
	htally_intern_exit(&profile->stacks);
}

void htally_profile_fork_child(struct htally_profile *profile)
{
	if (!profile->kept)
		return;
	htally_intern_clear(&profile->stacks);
	htally_sites_fork_child(&profile->sites);
	htally_live_clear(&profile->live);
}

static uint32_t site_of(struct htally_profile *profile,
			const struct htally_profile_sample *sample)
{
	struct htally_site_key key = sample->key;
	uint32_t site = 0;

	if (htally_stack_add(&profile->stacks, sample->frames, sample->depth,
			     &key.stack))
		site = htally_site_find(&profile->sites, &key);
	if (site)
		return site;
	htally_stats_add(profile->sites.stats, HTALLY_STAT_ALLOC_OVERFLOWS, 1);
	return key.purpose;
}

static void note_death(struct htally_profile *profile,
		       const struct htally_live_sample *sample, uint64_t now)
{
	htally_site_died(&profile->sites, sample->site, &sample->weight,
			 htally_sub_saturating(now, sample->born_ns));
}

static uint32_t reserve_live_slot(struct htally_profile *profile,
				  const struct htally_live_sample *sample,
				  uintptr_t address, uint64_t now)
{
	struct htally_live_sample old;
	uint32_t slot;

	/* Two objects can't share an address: that free went unreported. */
	if (htally_live_take(&profile->live, address, &old))
		note_death(profile, &old, now);
	slot = htally_live_reserve(&profile->live, address);
	if (slot == HTALLY_NO_SLOT)
		htally_stats_add(profile->sites.stats,
				 HTALLY_STAT_ALLOC_UNTRACKED_BYTES,
				 sample->weight.bytes >> HTALLY_BYTE_BITS);
	else
		profile->live.samples[slot] = *sample;
	return slot;
}

void htally_profile_add(struct htally_profile *profile,
			const struct htally_profile_sample *sample,
			uint64_t now)
{
	const struct htally_live_sample live = {
		.weight = sample->weight,
		.born_ns = now,
		.site = site_of(profile, sample),
	};
	uint32_t slot;

	htally_site_allocated(&profile->sites, live.site, &live.weight);
	if (!sample->address)
		return;
	slot = reserve_live_slot(profile, &live, sample->address, now);
	if (slot == HTALLY_NO_SLOT)
		return;
	/* Before a sweep can find it, so that no sum goes below zero. */
	htally_site_born(&profile->sites, live.site, &live.weight, now);
	htally_live_publish(&profile->live, slot, sample->address);
}

void htally_profile_settle(struct htally_profile *profile,
			   const struct htally_live_sample *sample,
			   uintptr_t to, uint64_t now)
{
	uint32_t slot;

	if (!to) {
		note_death(profile, sample, now);
		return;
	}
	slot = reserve_live_slot(profile, sample, to, now);
	if (slot == HTALLY_NO_SLOT)
		htally_site_forget(&profile->sites, sample->site,
				   &sample->weight);
	else
		htally_live_publish(&profile->live, slot, to);
}
