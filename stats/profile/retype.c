// SPDX-License-Identifier: MIT
/*
 * Giving a live sample another type, which moves it to another site.
 *
 * It leaves the old site and slice wholly before it comes to the new ones, so a
 * kill may miss it but never counts it twice. A site that is left with no
 * samples is as one that was never used. The move makes no peak.
 */
#include "lib/delay.h"
#include "stats/profile/profile.h"
#include "stats/profile/stacks.h"

/* If that is a spare, the caller has a reference to it. 0 if there is no room. */
static uint32_t typed_site(struct htally_profile *profile,
			   struct htally_site_key key)
{
	struct htally_spares *spares = &profile->spares;
	const uint32_t stack = key.stack;
	const bool in_set =
		(uint64_t)stack * HTALLY_INTERN_ALIGN < spares->offset;
	uint64_t frames[HTALLY_ROOM_FRAMES];
	uint32_t site = in_set ? htally_site_find(&profile->sites, &key) : 0;

	if (site || load_relaxed(&spares->withheld))
		return site;
	/* A spare's own room is rewritten with it, so the new one needs a copy. */
	if (!in_set)
		key.stack = 0;
	return htally_spare_get(
		spares, &key, frames,
		htally_stack_get(spares->arena,
				 spares->offset +
					 spares->count * HTALLY_STACK_ROOM,
				 stack, frames));
}

static uint32_t label_of(const struct htally_profile *profile,
			 const struct htally_live_sample *sample)
{
	uint32_t label;

	if (sample->slice)
		label = htally_slice_key_of(htally_slice_at(&profile->slices,
							    sample->slice))
				.label;
	else
		label = load_relaxed(&profile->sites.owners[sample->site]);
	label &= HTALLY_OWNER_LABEL;
	return label == HTALLY_OWNER_UNLABELLED ? 0 : label;
}

/* Returns the epoch whose peak it was taken out of, or 0. */
static uint64_t withdraw(const struct htally_sites *sites,
			 struct htally_site_record *record,
			 const struct htally_live_sample *sample)
{
	const struct htally_weight added = htally_sample_added(sample);
	const struct htally_amount amount = htally_amount_of(&added);
	const uint64_t epoch = load_relaxed(&sites->section->epoch);
	const bool in_peak = (uint32_t)epoch != sample->epoch &&
			     htally_record_change_peak(sites, record, epoch,
						       &sample->weight, true);

	htally_record_change(sites, record, &sample->weight, true);
	htally_amount_add(&record->allocated, &amount, true);
	add_relaxed(&record->samples, UINT64_MAX);
	return in_peak ? epoch : 0;
}

static void deposit(const struct htally_sites *sites,
		    struct htally_site_record *record,
		    const struct htally_live_sample *sample, uint64_t peak)
{
	const struct htally_weight added = htally_sample_added(sample);

	htally_record_allocated(record, &added);
	htally_record_change(sites, record, &sample->weight, false);
	if (peak)
		htally_record_change_peak(sites, record, peak, &sample->weight,
					  false);
}

static void move(struct htally_profile *profile,
		 struct htally_live_sample *sample, uint32_t site)
{
	struct htally_sites *sites = &profile->sites;
	const uint64_t rounding = htally_sample_rounding(sample);
	const uint32_t slice = htally_slice_for(&profile->slices, site,
						label_of(profile, sample));
	/* The site first, as in a free, or a kill could give it to the owner. */
	const uint64_t peak =
		withdraw(sites, &sites->section->records[sample->site], sample);

	if (sample->slice)
		withdraw(sites,
			 htally_slice_at(&profile->slices, sample->slice),
			 sample);
	add_relaxed(&sites->rounding[sample->site], -rounding);
	/*
	 * [retype] Pairs with the reader's loads of this count, around the sites.
	 * One that finds the sample at both has seen the count change, and reads
	 * the old site again. Without that it would count the sample twice.
	 * arm64: LDADDAL, DMB ISH.
	 */
	add_seq(&sites->section->retyped, 1);
	fence_release();
	htally_delay(HTALLY_DELAY_LIVE);
	if (slice)
		deposit(sites, htally_slice_at(&profile->slices, slice), sample,
			peak);
	add_relaxed(&sites->rounding[site], rounding);
	deposit(sites, &sites->section->records[site], sample, peak);
	htally_spare_put(&profile->spares, sample->site);
	sample->site = site;
	sample->slice = slice;
	/* A peak that came in mid-move has it at neither site. */
	if (!peak || peak != load_relaxed(&sites->section->epoch))
		sample->epoch = (uint32_t)load_relaxed(&sites->section->epoch);
}

static void retype(struct htally_profile *profile,
		   struct htally_live_sample *sample, uint32_t type)
{
	struct htally_sites *sites = &profile->sites;
	struct htally_site_key key = sites->section->records[sample->site].key;
	uint32_t site;

	/* An overflow site has no type, and its samples are counted as lost. */
	if (sample->site < sites->overflows || key.type == type)
		return;
	key.type = type;
	site = typed_site(profile, key);
	if (!site) {
		site = htally_site_purpose(sites, sample->site);
		htally_stats_add(sites->stats, HTALLY_STAT_ALLOC_OVERFLOWS, 1);
		/* An overflow site is never inner, so a free will subtract it. */
		if (key.flags & HTALLY_SITE_INNER)
			htally_stats_add(
				sites->stats, HTALLY_STAT_PROFILE_LIVE_BYTES,
				sample->weight.bytes >> HTALLY_BYTE_BITS);
	}
	move(profile, sample, site);
}

bool htally_profile_retype(struct htally_profile *profile, uintptr_t address,
			   uint32_t type, struct htally_retyping *out)
{
	const uint32_t slot = htally_live_hold(&profile->live, address);
	struct htally_live_sample *sample;

	if (slot == HTALLY_NO_SLOT)
		return false;
	sample = &profile->live.samples[slot];
	*out = (struct htally_retyping){ .born_ns = sample->born_ns,
					 .bytes = sample->weight.bytes,
					 .from = sample->site };
	retype(profile, sample, type);
	out->to = sample->site;
	out->tag = load_relaxed(&profile->sites.section->records[out->to].tag);
	htally_live_publish(&profile->live, slot, address);
	return true;
}
