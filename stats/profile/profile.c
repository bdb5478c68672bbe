// SPDX-License-Identifier: MIT
#include "stats/profile/profile.h"

#include "stats/profile/stacks.h"

/* Sizes the index of the stacks: a chunk of seven frames. */
#define TYPICAL_CHUNK 64

#define LIVE_DEFAULT (UINT32_C(1) << 16)
#define LIVE_DENSE (UINT32_C(1) << 20)
#define DENSE_DISTANCE (UINT64_C(64) << 10)

/* Spares have at most this part of the sites, and of the room for stacks. */
#define SPARES_PART 8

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
	profile->spares.count =
		MIN_OF((opts->max_sites + SPARES_PART - 1) / SPARES_PART,
		       opts->stack_space / SPARES_PART / HTALLY_STACK_ROOM);
	/* The set of stacks, the spares' rooms, and then the failures'. */
	htally_region_plan(region, HTALLY_SECTION_STACKS,
			   opts->stack_space +
				   HTALLY_FAILURES_KEPT * HTALLY_STACK_ROOM,
			   HTALLY_CHILD_ZEROED);
	htally_sites_plan(&profile->sites, region, names,
			  opts->max_sites - profile->spares.count,
			  profile->spares.count);
	htally_slices_plan(&profile->slices, region,
			   profile->sites.first_spare + profile->spares.count,
			   opts);
	htally_moments_plan(&profile->moments, region, names, *opts->record);
	htally_region_plan(region, HTALLY_SECTION_FAILURES,
			   sizeof(*profile->failures), HTALLY_CHILD_ZEROED);
}

int htally_profile_init(struct htally_profile *profile,
			const struct htally_stats *stats,
			struct htally_strings *strings, uint16_t *filter,
			const struct htally_opts *opts)
{
	const struct htally_region *region = stats->names->counters->region;
	char *stacks = htally_region_section(region, HTALLY_SECTION_STACKS);
	const uint64_t set_size = (opts->stack_space & -HTALLY_INTERN_ALIGN) -
				  profile->spares.count * HTALLY_STACK_ROOM;
	uint32_t max_live = opts->max_live;
	int ret = htally_labels_init(&profile->labels, &strings->set,
				     (uint32_t)opts->max_labels);

	if (ret || !profile->kept)
		return ret;
	if (!max_live)
		max_live = opts->sample_bytes < DENSE_DISTANCE ? LIVE_DENSE :
								 LIVE_DEFAULT;
	htally_moments_init(&profile->moments, region);
	profile->failures =
		htally_region_section(region, HTALLY_SECTION_FAILURES);
	ret = htally_intern_init(&profile->stacks, stacks, set_size,
				 TYPICAL_CHUNK);
	if (!ret)
		ret = htally_spares_init(&profile->spares, &profile->sites,
					 stacks, set_size);
	if (!ret)
		ret = htally_sites_init(&profile->sites, stats, region);
	if (!ret)
		ret = htally_slices_init(&profile->slices, region,
					 &profile->labels, &profile->sites);
	return ret ? ret : htally_live_init(&profile->live, filter, max_live);
}

void htally_profile_exit(struct htally_profile *profile)
{
	htally_survivors_exit(&profile->survivors);
	htally_live_exit(&profile->live);
	htally_slices_exit(&profile->slices);
	htally_labels_exit(&profile->labels);
	htally_spares_exit(&profile->spares);
	htally_sites_exit(&profile->sites);
	htally_intern_exit(&profile->stacks);
}

void htally_profile_fork_child(struct htally_profile *profile)
{
	if (!profile->kept)
		return;
	htally_intern_clear(&profile->stacks);
	htally_sites_fork_child(&profile->sites);
	htally_slices_fork_child(&profile->slices);
	htally_spares_clear(&profile->spares);
	htally_live_clear(&profile->live);
	htally_survivors_fork_child(&profile->survivors);
	htally_moments_init(&profile->moments,
			    profile->sites.stats->names->counters->region);
}

/* If that is a spare, the caller has a reference to it. */
static uint32_t site_of(struct htally_profile *profile,
			const struct htally_profile_sample *sample)
{
	struct htally_site_key key = sample->key;
	uint32_t site = 0;

	if (htally_stack_add(&profile->stacks, sample->frames, sample->depth,
			     &key.stack))
		site = htally_site_find(&profile->sites, &key);
	if (!site)
		site = htally_spare_get(&profile->spares, &key, sample->frames,
					sample->depth);
	if (site)
		return site;
	htally_stats_add(profile->sites.stats, HTALLY_STAT_ALLOC_OVERFLOWS, 1);
	return key.purpose;
}

static struct htally_site_record *
slice_of(const struct htally_profile *profile,
	 const struct htally_live_sample *sample)
{
	return sample->slice ?
		       htally_slice_at(&profile->slices, sample->slice) :
		       NULL;
}

static void forget(struct htally_profile *profile,
		   const struct htally_live_sample *sample)
{
	struct htally_site_record *slice = slice_of(profile, sample);

	/* The site first, or a kill here would give the sample to its owner. */
	htally_site_forget(&profile->sites, sample->site, &sample->weight);
	if (slice)
		htally_record_change(&profile->sites, slice, &sample->weight,
				     true);
	htally_spare_put(&profile->spares, sample->site);
}

static void note_death(struct htally_profile *profile,
		       const struct htally_live_sample *sample, uint64_t now)
{
	const uint64_t age = htally_sub_saturating(now, sample->born_ns);
	struct htally_site_record *slice = slice_of(profile, sample);

	if (slice && !sample->resized)
		htally_record_lived(slice, &sample->weight, age);
	if (!sample->resized)
		htally_record_lived(
			&profile->sites.section->records[sample->site],
			&sample->weight, age);
	forget(profile, sample);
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
	const uint32_t site = site_of(profile, sample);
	const struct htally_live_sample live = {
		.weight = sample->weight,
		.born_ns = now,
		.grown = sample->growth,
		.rounding = (uint32_t)MIN_OF(sample->rounding, UINT32_MAX),
		.collections = (uint32_t)load_relaxed(
			&profile->sites.stats->values[HTALLY_STAT_GC_STARTS]),
		.slice =
			htally_slice_for(&profile->slices, site, sample->label),
		.site = site,
		.resized = sample->resized,
	};
	struct htally_site_record *slice = slice_of(profile, &live);
	const struct htally_weight added = htally_sample_added(&live);
	uint32_t slot = HTALLY_NO_SLOT;

	if (slice)
		htally_record_allocated(slice, &added);
	htally_site_allocated(&profile->sites, live.site, &added,
			      htally_sample_rounding(&live));
	if (sample->address)
		slot = reserve_live_slot(profile, &live, sample->address, now);
	if (slot == HTALLY_NO_SLOT) {
		htally_spare_put(&profile->spares, live.site);
		return;
	}
	/* Before the site, which may make this the peak. */
	if (slice)
		htally_record_change(&profile->sites, slice, &live.weight,
				     false);
	/* Before a sweep can find it, so that no sum goes below zero. */
	profile->live.samples[slot].epoch = (uint32_t)htally_site_born(
		&profile->sites, live.site, &live.weight, now);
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
	if (slot != HTALLY_NO_SLOT) {
		htally_live_publish(&profile->live, slot, to);
		return;
	}
	forget(profile, sample);
}

void htally_profile_fail(struct htally_profile *profile,
			 const struct htally_profile_sample *sample,
			 uint64_t now)
{
	const struct htally_spares *spares = &profile->spares;
	const uint32_t index = add_relaxed(&profile->failures->count, 1) > 0;
	struct htally_failure_record *record =
		&profile->failures->records[index];
	/* The failures' room is reserved with the first of the arena's. */
	const uint32_t most =
		htally_room_has(profile->stacks.room, spares->arena, 1) ?
			HTALLY_ROOM_FRAMES :
			0;
	uint64_t sequence = load_relaxed(&record->sequence);

	/*
	 * [failure] Pairs with the release below, and with the reader's loads of
	 * the sequence. Otherwise one failure's size could go with another's
	 * stack. A thread that loses leaves the record to the one that won.
	 * arm64: CASAL, DMB ISH, STLR.
	 */
	if (sequence % 2 ||
	    !cas_seq(&record->sequence, &sequence, sequence + 1))
		return;
	fence_release();
	record->time_ns = now;
	record->size = sample->weight.size;
	record->key = sample->key;
	record->key.stack = htally_stack_put(
		spares->arena,
		spares->offset + (spares->count + index) * HTALLY_STACK_ROOM,
		sample->frames, MIN_OF(sample->depth, most));
	if (sample->depth > most)
		record->key.flags |= HTALLY_SITE_CUT;
	store_release(&record->sequence, sequence + 2);
}
