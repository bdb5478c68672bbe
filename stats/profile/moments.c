// SPDX-License-Identifier: MIT
#include "stats/profile/moments.h"

#include <string.h>

#include "lib/delay.h"
#include "stats/profile/profile.h"

/*
 * A moment is worth the time that it stands for, in even shares of the run, plus
 * this much if it lies the whole heap's size off its neighbours' line. So spikes
 * and corners stay, and no gap grows to more than a few shares.
 */
#define CORNER_WORTH 8
/*
 * A slot's first use faults a page of the file in, which costs many times the
 * moment itself. So a run earns its slots as it goes on.
 */
#define FIRST_SLOTS 24
#define NS_PER_SLOT 40000000
/* In a table of a moment's holders, by site. */
#define HOLDER_SLOTS 256

_Static_assert(HTALLY_SLICED_MOMENTS >= HTALLY_PEAK_MOMENTS + HTALLY_MOMENTS,
	       "each slot may need slices");

void htally_moments_plan(struct htally_moments *moments,
			 struct htally_region *region, uint32_t names,
			 bool history)
{
	moments->names = names;
	moments->slots = HTALLY_PEAK_MOMENTS + (history ? HTALLY_MOMENTS : 0);
	htally_region_plan(region, HTALLY_SECTION_MOMENTS,
			   htally_moment_offset(names, HTALLY_MOMENT_HOLDERS,
						moments->slots),
			   HTALLY_CHILD_ZEROED);
}

void htally_moments_init(struct htally_moments *moments,
			 const struct htally_region *region)
{
	moments->section =
		htally_region_section(region, HTALLY_SECTION_MOMENTS);
	moments->section->names = moments->names;
	moments->section->slots = moments->slots;
	moments->section->holders = HTALLY_MOMENT_HOLDERS;
	moments->vacant = HTALLY_PEAK_MOMENTS;
	moments->count = 0;
}

static struct htally_moment *slot_at(const struct htally_moments *moments,
				     uint32_t slot)
{
	return (void *)((char *)moments->section +
			htally_moment_offset(moments->names,
					     HTALLY_MOMENT_HOLDERS, slot));
}

void htally_moment_begin(struct htally_moment *moment, uint64_t write,
			 const struct htally_snapshot *snap)
{
	/*
	 * [moment] Pairs with the reader's loads of the sequence, before the
	 * slot and after it. Without this fence and the release at the finish, a
	 * slot that is half written could pass for whole. arm64: DMB ISH.
	 */
	store_relaxed(&moment->sequence, 2 * write - 1);
	fence_release();
	moment->time_ns = snap->data->stats[HTALLY_STAT_TIME_NS];
	moment->names = snap->count;
	for (uint32_t id = 0; id < snap->count; id++)
		moment->live[id] = htally_snapshot_live(snap, id);
}

void htally_moment_finish(struct htally_moment *moment, uint64_t write)
{
	htally_delay(HTALLY_DELAY_MOMENT);
	store_release(&moment->sequence, 2 * write);
}

void htally_moments_note_peak(struct htally_moments *moments,
			      const struct htally_snapshot *snap,
			      uint64_t epoch)
{
	struct htally_moment *moment = slot_at(moments, moments->peak_slot);

	htally_moment_begin(moment, ++moments->writes, snap);
	moment->epoch = epoch;
	htally_moment_finish(moment, moments->writes);
	moments->peak_slot = (moments->peak_slot + 1) % HTALLY_PEAK_MOMENTS;
}

/* The largest so far. Once it is full it is a heap, with the least first. */
struct selection {
	struct htally_moment_holder *items;
	uint32_t count;
	uint64_t rest;
};

static void sift_down(struct htally_moment_holder *items, uint32_t at)
{
	const struct htally_moment_holder moving = items[at];

	for (uint32_t child; (child = 2 * at + 1) < HTALLY_MOMENT_HOLDERS;
	     at = child) {
		child += child + 1 < HTALLY_MOMENT_HOLDERS &&
			 items[child + 1].bytes < items[child].bytes;
		if (items[child].bytes >= moving.bytes)
			break;
		items[at] = items[child];
	}
	items[at] = moving;
}

/* Returns the bytes that it found, whether or not they are among the largest. */
static uint64_t consider(struct selection *best,
			 const struct htally_amount *held, uint32_t site,
			 uint32_t tag)
{
	const bool full = best->count == HTALLY_MOMENT_HOLDERS;
	const uint64_t bytes = load_relaxed(&held->bytes.value);
	struct htally_estimate estimate;
	struct htally_amount live;

	if (!bytes)
		return 0;
	if (tag)
		htally_delay(HTALLY_DELAY_SPARE);
	if (full)
		best->rest += MIN_OF(bytes, best->items->bytes);
	if (full && bytes <= best->items->bytes)
		return bytes;
	htally_amount_copy(&live, held);
	live.bytes.value = bytes;
	estimate = htally_measure_read(&live.bytes, HTALLY_BYTE_BITS);
	best->items[full ? 0 : best->count++] = (struct htally_moment_holder){
		.site = site,
		.tag = tag,
		.bytes = bytes,
		.variance = (float)(estimate.variance / estimate.value),
		.objects =
			(float)live.objects.value / (1 << HTALLY_OBJECT_BITS),
	};
	if (full)
		sift_down(best->items, 0);
	else if (best->count == HTALLY_MOMENT_HOLDERS)
		for (uint32_t at = HTALLY_MOMENT_HOLDERS / 2; at--;)
			sift_down(best->items, at);
	return bytes;
}

/* Of a collected heap, that is what survived: the rest may well be garbage. */
static const struct htally_amount *
held_by(const struct htally_profile *profile,
	const struct htally_site_record *record, uint32_t site, uint32_t slice)
{
	const struct htally_survivors *survivors = &profile->survivors;
	const struct htally_survivor_sum *sum;
	static const struct htally_amount nothing;

	if (!survivors->collection)
		return &record->live;
	/*
	 * [site] Pairs with the count's add, or the key could be half written. With
	 * no samples nothing is live, so the survivors' sum will do.
	 * arm64: LDAR.
	 */
	if (load_acquire(&profile->sites.section->records[site].samples) &&
	    !htally_survivors_cover(survivors,
				    htally_site_purpose(&profile->sites, site)))
		return &record->live;
	sum = &survivors->sums[slice ? survivors->sites + slice - 1 : site];
	/* A spare may have had another owner at the mark. */
	if (!slice && site >= profile->sites.first_spare &&
	    sum->tag != load_relaxed(&record->tag))
		return &nothing;
	return &sum->amount;
}

static void consider_all(struct selection *best,
			 const struct htally_profile *profile, uint32_t first,
			 uint32_t count)
{
	const struct htally_sites *sites = &profile->sites;

	for (uint32_t site = first; site < first + count; site++) {
		const struct htally_site_record *record =
			&sites->section->records[site];
		/*
		 * [spare-tag] Pairs with rewrite(). Read after the bytes, it
		 * could be the next owner's, who would be blamed for them.
		 * arm64: LDAR.
		 */
		const uint32_t tag = site >= sites->first_spare ?
					     load_acquire(&record->tag) :
					     0;

		consider(best, held_by(profile, record, site, 0), site, tag);
	}
}

/* Records that were never used are not read, so as not to make them resident. */
static void select_largest(struct selection *best,
			   const struct htally_profile *profile)
{
	const struct htally_spares *spares = &profile->spares;
	const struct htally_sites *sites = spares->sites;

	if (load_relaxed(&sites->stats->values[HTALLY_STAT_ALLOC_OVERFLOWS]))
		consider_all(best, profile, 0, sites->overflows);
	consider_all(best, profile, sites->overflows, htally_sites_used(sites));
	if (load_relaxed(&spares->used))
		consider_all(best, profile, sites->first_spare, spares->count);
}

/* Gives the slot that has the index of @site's holder plus 1, or else has 0. */
static uint8_t *holder_slot(uint8_t *slots,
			    const struct htally_moment_holder *holders,
			    uint32_t site)
{
	uint32_t at = site % HOLDER_SLOTS;

	while (slots[at] && holders[slots[at] - 1].site != site)
		at = (at + 1) % HOLDER_SLOTS;
	return &slots[at];
}

static void select_slices(struct htally_sliced_moment *out,
			  const struct htally_profile *profile, uint32_t count)
{
	const struct htally_moment_holder *holders = profile->moments.largest;
	const struct htally_slices *slices = &profile->slices;
	const uint32_t used = htally_slices_used(slices);
	struct selection best = { .items = out->slices };
	uint8_t slots[HOLDER_SLOTS] = { 0 };

	for (uint32_t i = 0; i < count; i++) {
		*holder_slot(slots, holders, holders[i].site) =
			(uint8_t)(i + 1);
		out->sliced[i] = 0;
	}
	for (uint32_t slice = 1; slice <= used; slice++) {
		const struct htally_site_record *record =
			htally_slice_at(slices, slice);
		struct htally_slice_key key;
		uint32_t holder;

		/*
		 * [site] Pairs with the count's add, which follows the key.
		 * arm64: LDAR.
		 */
		if (!record || !load_acquire(&record->samples))
			continue;
		key = htally_slice_key_of(record);
		holder = *holder_slot(slots, holders, key.site);
		if (!holder-- || holders[holder].tag != key.tag)
			continue;
		out->sliced[holder] += consider(
			&best, held_by(profile, record, key.site, slice), slice,
			holder);
	}
	out->count = best.count;
}

/* For the moment that is being written, whose holders have been selected. */
static void note_slices(struct htally_profile *profile, uint32_t holders)
{
	const struct htally_moments *moments = &profile->moments;
	struct htally_slices *slices = &profile->slices;
	const uint64_t sequence = 2 * moments->writes;
	uint32_t *id = &slices->moments[moments->vacant];
	struct htally_sliced_moment *out;

	if (!htally_slices_used(slices))
		return;
	if (!slices->section->first_sliced)
		slices->section->first_sliced = sequence;
	if (!*id && (slices->moment_count + 1) * sizeof(*out) <=
			    slices->labels->strings->arena_size /
				    HTALLY_SLICED_MOMENTS_PART) {
		*id = htally_labels_take(slices->labels, sizeof(*out));
		slices->moment_count += *id != 0;
	}
	if (!*id)
		return;
	out = htally_intern_place(slices->labels->strings, *id);
	/*
	 * [moment] As for the slot, or a reader could mix two moments' slices.
	 * arm64: DMB ISH, STLR.
	 */
	store_relaxed(&out->sequence, sequence - 1);
	fence_release();
	select_slices(out, profile, holders);
	slices->section->moments[moments->vacant] = *id;
	store_release(&out->sequence, sequence);
}

static double magnitude(double value)
{
	return value < 0 ? -value : value;
}

/*
 * A moment stands until the next one. Without @kept[1], that time goes to the
 * one before it, which is wrong by their difference.
 */
static double worth_of(const struct htally_kept_moment *kept, double share,
		       double most)
{
	const double before = (double)kept[0].total,
		     own = (double)kept[1].total;
	const double after = (double)kept[2].total;
	const double stands = (double)(kept[2].time_ns - kept[1].time_ns);
	const double span = (double)(kept[2].time_ns - kept[0].time_ns);
	const double corner = magnitude(own - before) + magnitude(after - own) -
			      magnitude(after - before);

	return (span + CORNER_WORTH * stands * magnitude(own - before) / most) /
		       share +
	       CORNER_WORTH * corner / (2 * most);
}

/* Gives the index of a moment to give up, or 0 to keep them all. */
static uint32_t least_worth(const struct htally_moments *moments,
			    uint32_t count)
{
	const struct htally_kept_moment *kept = moments->kept;
	const uint32_t last = count - 1;
	const uint64_t room = MIN_OF(
		FIRST_SLOTS + kept[last].time_ns / NS_PER_SLOT, HTALLY_MOMENTS);
	const uint64_t even = kept[last].time_ns / HTALLY_MOMENTS;
	const double share = (double)MAX_OF(even, HTALLY_MOMENT_NS);
	const double most = (double)MAX_OF(moments->most, 1);
	double least = 0;
	uint32_t found = 0;

	if (last < 2)
		return 0;
	/* A burst would otherwise touch every slot's page, only to be thinned. */
	if (worth_of(&kept[last - 2], share, most) < 1)
		return last - 1;
	for (uint32_t i = 1; count >= room && i < last; i++) {
		const double worth = worth_of(&kept[i - 1], share, most);

		if (!found || worth < least) {
			least = worth;
			found = i;
		}
	}
	return found;
}

static void vacate_one(struct htally_moments *moments, uint32_t count)
{
	const uint32_t index = least_worth(moments, count);
	struct htally_kept_moment *kept = &moments->kept[index];

	if (!index) {
		/* The slots in use, and the one just vacant, are the lowest. */
		moments->vacant = HTALLY_PEAK_MOMENTS + count;
		return;
	}
	moments->vacant = kept->slot;
	store_relaxed(&slot_at(moments, kept->slot)->sequence, 0);
	memmove(kept, kept + 1, (count - 1 - index) * sizeof(*kept));
	store_relaxed(&moments->count, count - 1);
}

void htally_moments_add(struct htally_profile *profile,
			const struct htally_snapshot *snap, int64_t total)
{
	struct htally_moments *moments = &profile->moments;
	/* Once only: a signal handler may fork, and its child resets it. */
	const uint32_t count = load_relaxed(&moments->count);
	struct selection best = { .items = moments->largest };
	struct htally_moment *moment;

	if (moments->slots == HTALLY_PEAK_MOMENTS ||
	    !htally_room_has(moments->room,
			     slot_at(moments, moments->vacant + 1), 0))
		return;
	select_largest(&best, profile);
	moment = slot_at(moments, moments->vacant);
	htally_moment_begin(moment, ++moments->writes, snap);
	moment->epoch = profile->survivors.collection;
	moment->rest = best.rest;
	moment->holders = best.count;
	memcpy(moment->live + snap->count, best.items,
	       best.count * sizeof(*best.items));
	note_slices(profile, best.count);
	htally_survivors_note_moment(&profile->survivors,
				     moments->vacant - HTALLY_PEAK_MOMENTS,
				     2 * moments->writes);
	htally_moment_finish(moment, moments->writes);
	moments->kept[count] = (struct htally_kept_moment){
		.time_ns = snap->data->stats[HTALLY_STAT_TIME_NS],
		.total = total,
		.slot = moments->vacant,
	};
	/* htally_reserve() reads it without the token. */
	store_relaxed(&moments->count, count + 1);
	moments->most = MAX_OF(moments->most, total);
	vacate_one(moments, count + 1);
}

void htally_moments_retype(const struct htally_moments *moments,
			   const struct htally_retyping *move)
{
	const struct htally_moment_holder heir = { .site = move->to,
						   .tag = move->tag };
	uint64_t word;

	memcpy(&word, &heir, sizeof(word));
	for (uint32_t i = load_relaxed(&moments->count);
	     i-- && moments->kept[i].time_ns >= move->born_ns;) {
		struct htally_moment *moment =
			slot_at(moments, moments->kept[i].slot);
		/* The counts are in a file that others can write to. */
		const uint32_t names = load_relaxed(&moment->names);
		const uint32_t count = load_relaxed(&moment->holders);
		struct htally_moment_holder *holder =
			(void *)(moment->live + MIN_OF(names, moments->names));

		for (uint32_t n = MIN_OF(count, HTALLY_MOMENT_HOLDERS); n--;
		     holder++)
			/* One store, so readers need no change of sequence. */
			if (holder->site == move->from &&
			    holder->bytes == move->bytes)
				store_relaxed((uint64_t *)(void *)holder, word);
	}
}
