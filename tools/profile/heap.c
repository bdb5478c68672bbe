// SPDX-License-Identifier: MIT
#include "tools/profile/heap.h"

#include <math.h>
#include <string.h>

#include "tools/profile/exact.h"
#include "tools/profile/inherited.h"
#include "tools/profile/nested.h"
#include "tools/profile/pool.h"
#include "tools/profile/slices.h"
#include "tools/util/cli.h"

/* Where no sample tells, rounding is taken to be at most this much an object. */
#define ROUNDING_MAX 16

struct reading {
	struct heap *heap;
	const struct htally_recording *recording;
	const struct htally_loaded_profile *profile;
	const struct heap_query *query;
	struct exact exact;
	double distance;
	/* By purpose id plus 1, as the pools are; 0 is the plain one. */
	double *unseen;
	struct share *found; /* before they are settled */
	size_t found_count;
	bool lumped;  /* the moment left its smaller holders out */
	bool deducts; /* nested spaces, from the purposes that they live in */
};

static uint64_t figure(const struct reading *reading, enum htally_stat stat)
{
	return htally_snapshot_stat(&reading->recording->current, stat);
}

/* With @sampled, it stands for bytes that the purpose's samples might have. */
static const struct htally_site *make_site(const struct reading *reading,
					   const char *name, uint32_t purpose,
					   bool sampled)
{
	const struct htally_name *names = reading->recording->names;
	struct heap *heap = reading->heap;
	struct htally_loaded_site *made = &heap->made[heap->made_count++];

	*made = (struct htally_loaded_site){
		.site.space =
			purpose ? names[names[purpose - 1].space].text : "",
		.site.purpose = purpose ? names[purpose - 1].text : "",
		.site.type = "",
		.site.label = "",
		.site.collected =
			sampled &&
			htally_purpose_collected(reading->recording, purpose),
		.site.biased = sampled && htally_purpose_biased(
						  reading->recording, purpose),
		.stand_in = name,
	};
	return &made->site;
}

static void append(struct share **shares, size_t *count,
		   const struct share *share)
{
	if (!(share->bytes >= 0.5))
		return;
	*shares = cli_grow(*shares, *count, sizeof(**shares));
	(*shares)[(*count)++] = *share;
}

static uint32_t pool_index(const struct reading *reading,
			   const struct htally_loaded_site *site)
{
	const uint32_t purpose = site->key.purpose;

	if (reading->deducts)
		return purpose;
	return reading->heap->pools[purpose].rule == POOL_PLAIN ? 0 : purpose;
}

static void find(struct reading *reading, const struct htally_loaded_site *site,
		 struct htally_estimate bytes, struct htally_estimate objects)
{
	const double allocated = site->site.bytes[HTALLY_VIEW_ALLOCATED].value;
	const struct pool *pool =
		&reading->heap->pools[pool_index(reading, site)];
	const struct share share = {
		.site = &site->site,
		.pool = pool,
		.bytes = bytes.value,
		.objects = objects.value,
		.weight = weight_of(bytes),
		.object_weight = weight_of(objects),
		.ratio = 1 + (allocated > 0 ? site->rounding / allocated : 0),
	};

	append(&reading->found, &reading->found_count, &share);
}

/* Returns the bytes that have no site: left out, or at one since reused. */
static double find_in_moment(struct reading *reading,
			     const struct htally_moment *moment)
{
	const struct htally_loaded_profile *profile = reading->profile;
	const struct htally_moment_holder *holder =
		htally_moment_holders(moment);
	double rest = (double)moment->rest / (1 << HTALLY_BYTE_BITS);

	for (uint32_t i = 0; i < moment->holders; i++, holder++) {
		const struct htally_loaded_site *site =
			htally_site_numbered(profile, holder->site);

		if (site && site->tag == holder->tag)
			find(reading, site, moment_bytes(holder),
			     moment_objects(holder));
		else
			rest += moment_bytes(holder).value;
	}
	reading->lumped = rest > 0;
	return rest;
}

static void find_in_view(struct reading *reading, enum htally_view view)
{
	for (size_t i = 0; i < reading->profile->site_count; i++) {
		const struct htally_loaded_site *site =
			&reading->profile->sites[i];

		find(reading, site, htally_site_bytes(&site->site, view),
		     htally_site_objects(&site->site, view));
	}
}

/* A site that the budget thinned may hold much, and have no sample to show. */
static void note_thinned_sites(const struct reading *reading)
{
	for (size_t i = 0; i < reading->profile->site_count; i++) {
		const struct htally_loaded_site *site =
			&reading->profile->sites[i];
		const double weight =
			weight_of(site->site.bytes[HTALLY_VIEW_ALLOCATED]);
		double *unseen = &reading->unseen[pool_index(reading, site)];

		if (weight > 2 * reading->distance)
			*unseen = MAX_OF(*unseen, weight);
	}
}

/*
 * A runtime's distance widens for all sites at once. So one whose samples all came
 * before that is no better known than the busiest.
 */
static void note_picked_sites(const struct reading *reading)
{
	const struct htally_loaded_site *sites = reading->profile->sites;
	const size_t count = reading->profile->site_count;
	struct pool *pools = reading->heap->pools;
	double widest = 0;

	for (size_t i = 0; i < count; i++)
		if (sites[i].key.flags & HTALLY_SITE_PICKED)
			widest = MAX_OF(widest, reading->unseen[pool_index(
							reading, &sites[i])]);
	for (size_t i = 0; i < count; i++)
		if (sites[i].key.flags & HTALLY_SITE_PICKED)
			pools[pool_index(reading, &sites[i])].blind = widest;
}

static int by_pool(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	if (a->pool != b->pool)
		return a->pool < b->pool ? -1 : 1;
	return (a->site > b->site) - (a->site < b->site);
}

static double mean_size(const struct reading *reading, uint32_t index)
{
	const struct htally_cell *added =
		&htally_snapshot_added(&reading->recording->current)[index - 1];

	return (double)added->units *
	       (double)reading->recording->names[index - 1].unit_bytes /
	       (double)MAX_OF(added->calls, 1);
}

static void add_remainder(const struct reading *reading, uint32_t index,
			  double bytes)
{
	struct heap *heap = reading->heap;
	struct pool *pool = &heap->pools[index];
	const double objects = bytes / mean_size(reading, index);
	const struct share share = {
		.site = make_site(reading,
				  reading->lumped ? "[smaller holders]" :
						    "[not sampled]",
				  index, true),
		.pool = pool,
		.bytes = bytes,
		.objects = objects,
		/* It is as uncertain as the estimates that were taken from it. */
		.weight = pool->variance / bytes,
		.object_weight = pool->variance / bytes * objects / bytes,
		.ratio = 1,
		.doubt = MIN_OF(objects * ROUNDING_MAX, bytes / 2),
	};

	append(&heap->shares, &heap->count, &share);
	pool->bytes += bytes;
	pool->variance *= 2;
	if (!reading->lumped && reading->distance != HTALLY_SAMPLE_ALL &&
	    !pool->has_gaps)
		pool->missed = bytes;
}

/* Returns the counted bytes that no share stands for. */
static double reconcile(const struct reading *reading, uint32_t index,
			struct share *shares, size_t count)
{
	const struct pool *pool = &reading->heap->pools[index];
	const double counted = pool_counted(shares, count);
	double asked = 0, variance = 0;

	for (size_t i = 0; i < count; i++) {
		asked += shares[i].bytes;
		variance += shares[i].bytes * shares[i].weight;
	}
	/* Samples of every allocation are exact themselves. */
	if (reading->distance == HTALLY_SAMPLE_ALL && !variance)
		return pool->rule == POOL_SCALED && counted < pool->exact / 2 ?
			       pool->exact - counted :
			       0;
	if (pool->rule == POOL_PLAIN)
		return 0;
	/* Large objects are sure to be sampled, and only their rounding is not. */
	if (variance < asked && asked <= pool->exact &&
	    counted > pool->exact * 0.99)
		return 0;
	if (pool->rule == POOL_SCALED && !reading->lumped && !pool->has_gaps)
		return pool_scale(pool, shares, count, reading->unseen[index]);
	reading->heap->capped |= counted > pool->exact;
	pool_cap(shares, count, pool->exact);
	return pool->rule == POOL_SCALED ?
		       pool->exact - pool_counted(shares, count) :
		       0;
}

static void settle_pool(const struct reading *reading, uint32_t index,
			struct share *shares, size_t count)
{
	struct heap *heap = reading->heap;
	struct pool *pool = &heap->pools[index];
	double left;

	if (index)
		inherited_split(reading->recording, index - 1,
				reading->exact.view, pool, shares, count);
	left = reconcile(reading, index, shares, count);
	if (pool->rule == POOL_SCALED && index && !pool->has_gaps)
		exact_allow_for_young(&reading->exact, index - 1, shares,
				      count);
	if (pool->rule == POOL_SCALED && reading->unseen[index])
		pool_share_thinning(shares, count);
	pool->widest = MAX_OF(reading->unseen[index], reading->distance);
	for (size_t i = 0; i < count; i++) {
		if (!reading->profile->watched && pool->rule != POOL_PLAIN &&
		    shares[i].weight > 0)
			shares[i].doubt =
				MIN_OF(shares[i].objects * ROUNDING_MAX,
				       shares[i].bytes / 2);
		pool->bytes += shares[i].bytes;
		pool->variance += shares[i].bytes * shares[i].weight;
		append(&heap->shares, &heap->count, &shares[i]);
	}
	if (index && pool->rule == POOL_CAPPED && reading->exact.simultaneous &&
	    reading->exact.flags[reading->recording->names[index - 1].space] &&
	    !exact_is_inner(&reading->exact, index - 1))
		heap->bound += pool->exact;
	if (pool->rule != POOL_SCALED)
		return;
	heap->scaled = true;
	heap->counted += pool->exact;
	if (left >= 1 && left > pool->exact / 1e6)
		add_remainder(reading, index, left);
}

static void settle(struct reading *reading)
{
	size_t next = 0;

	if (reading->found_count)
		qsort(reading->found, reading->found_count,
		      sizeof(*reading->found), by_pool);
	for (uint32_t index = 0; index <= reading->recording->name_count;
	     index++) {
		const size_t first = next;

		while (next < reading->found_count &&
		       reading->found[next].pool ==
			       &reading->heap->pools[index])
			next++;
		settle_pool(reading, index,
			    next > first ? reading->found + first : NULL,
			    next - first);
	}
}

static void add_plain(const struct reading *reading, const char *name,
		      struct share share)
{
	struct heap *heap = reading->heap;

	share.site = make_site(reading, name, 0, share.weight > 0);
	share.pool = heap->pools;
	share.ratio = 1;
	append(&heap->shares, &heap->count, &share);
}

/* Scaled pools have found theirs already, but a collected heap is not scaled. */
static void add_smaller(const struct reading *reading, double bytes)
{
	const struct heap *heap = reading->heap;

	if (heap->scaled && !htally_purpose_collected(reading->recording, 0))
		return;
	for (size_t i = 0; i < heap->count; i++)
		if (site_is_made_up(heap->shares[i].site) &&
		    heap->shares[i].pool != heap->pools)
			bytes -= heap->shares[i].bytes;
	add_plain(reading, "[smaller holders]",
		  (struct share){ .bytes = bytes,
				  .weight = MAX_OF(reading->distance - 1, 0) });
}

static void add_inherited(const struct reading *reading)
{
	const struct heap_query *query = reading->query;
	struct heap *heap = reading->heap;

	for (uint32_t id = 0; id < reading->recording->name_count; id++) {
		const double all = heap->pools[id + 1].inherited;
		const double bytes =
			all - (query->covered ? query->covered[id] : 0);

		heap->inherited += all;
		if (query->own || bytes < 1)
			continue;
		heap->counted += bytes;
		append(&heap->shares, &heap->count,
		       &(struct share){
			       .site = make_site(reading, "[inherited]", id + 1,
						 false),
			       .pool = heap->pools,
			       .bytes = bytes,
			       .objects = bytes / mean_size(reading, id + 1),
			       .ratio = 1,
		       });
	}
}

/* What is mapped bounds the whole, where the purposes did not. */
static double apply_ceiling(const struct reading *reading)
{
	struct heap *heap = reading->heap;
	const double ceiling = exact_ceiling(&reading->exact);
	const double reach = exact_reach(&reading->exact, ceiling,
					 heap->scaled ? heap->counted : 0);

	if (reading->query->raw || reading->distance == HTALLY_SAMPLE_ALL)
		return INFINITY;
	heap_cap_collected(heap, exact_survivors_ceiling(&reading->exact));
	if (heap->scaled)
		return MAX_OF(reach, heap->counted * HEAP_STRETCH);
	heap->capped |= pool_counted(heap->shares, heap->count) > ceiling;
	pool_cap(heap->shares, heap->count, ceiling);
	return reach;
}

/* Holders have the bytes that they asked for, and the counters those given. */
static void add_rounding(const struct reading *reading)
{
	struct heap *heap = reading->heap;
	double rounding = 0;

	if (reading->distance == HTALLY_SAMPLE_ALL)
		return;
	for (uint32_t i = 0; i <= reading->recording->name_count; i++)
		if (heap->pools[i].rule == POOL_SCALED)
			rounding += MAX_OF(
				heap->pools[i].exact - heap->pools[i].bytes, 0);
	/* It rests on the sizes of the objects that happened to be sampled. */
	add_plain(reading, "[rounding]",
		  (struct share){ .bytes = rounding, .doubt = rounding / 2 });
	heap->bytes += rounding;
}

/* If the budget passed over every candidate, only snapshots show that it thinned. */
static double widest_thinning(const struct reading *reading)
{
	const struct htally_recording *recording = reading->recording;
	uint64_t widest = 0;

	for (size_t i = 0; i <= recording->history_count; i++) {
		const struct htally_snapshot *snap =
			i < recording->history_count ? &recording->history[i] :
						       &recording->current;
		const uint64_t asked =
			htally_snapshot_stat(snap, HTALLY_STAT_SAMPLE_BYTES);
		const uint64_t now = htally_snapshot_stat(
			snap, HTALLY_STAT_SAMPLE_BYTES_NOW);

		if (now > 2 * asked)
			widest = MAX_OF(widest, now);
		if (point_of_snapshot(snap).ns >= reading->heap->time_ns)
			break;
	}
	return (double)widest;
}

static void add_up(const struct reading *reading, double ceiling)
{
	struct heap *heap = reading->heap;
	struct heap_sum sum = { .whole_pools = true, .whole_heap = true };
	double hidden = heap->scaled ? 0 : Z95 * Z95 * widest_thinning(reading);

	for (size_t i = 0; i < heap->count; i++)
		heap_sum_add(&sum, &heap->shares[i]);
	heap->bytes = sum.bytes;
	heap->interval.high = ceiling;
	heap->interval = heap_sum_finish(&sum, heap);
	heap->biased = sum.biased || (!heap->scaled && *reading->profile->bias);
	add_rounding(reading);
	/* Where no counter tells, having no sample doesn't mean having nothing. */
	for (uint32_t i = 0;
	     !heap->scaled && i <= reading->recording->name_count; i++) {
		const struct pool *pool = &heap->pools[i];
		const double reach = Z95 * Z95 * reading->unseen[i];

		hidden = MAX_OF(
			hidden,
			pool->rule == POOL_PLAIN ?
				reach :
				MIN_OF(reach, pool->exact - pool->bytes));
	}
	if (!heap->scaled && reading->distance > HTALLY_SAMPLE_ALL &&
	    !heap->count)
		hidden = MAX_OF(hidden, Z95 * Z95 * reading->distance);
	heap->interval.high = MAX_OF(heap->interval.high,
				     MIN_OF(heap->bytes + hidden, ceiling));
	heap->interval.high = MAX_OF(heap->interval.high, heap->bytes);
}

static void *zeroed(size_t count, size_t size)
{
	return memset(cli_resize(NULL, count, size), 0, count * size);
}

void heap_read(struct heap *heap, const struct htally_recording *recording,
	       const struct heap_query *query)
{
	const size_t pools = recording->name_count + 1;
	struct reading reading = { heap, recording, recording->profile,
				   .query = query };
	double rest = 0;

	*heap = (struct heap){ .stretch = 1, .part_stretch = 1 };
	if (!reading.profile)
		return;
	reading.distance = (double)figure(&reading, HTALLY_STAT_SAMPLE_BYTES);
	reading.unseen = zeroed(pools, sizeof(*reading.unseen));
	heap->pools = zeroed(pools, sizeof(*heap->pools));
	heap->made = zeroed(2 * pools + 2, sizeof(*heap->made));
	exact_read(&reading.exact, recording, query);
	reading.deducts = !query->raw && !query->gross && nested_any(recording);
	heap->time_ns = reading.exact.point.ns;
	heap->stretch = reading.exact.stretch;
	heap->part_stretch = reading.exact.part_stretch;
	for (uint32_t id = 0; !query->raw && id < recording->name_count; id++)
		exact_rule(&reading.exact, id, &heap->pools[id + 1]);
	if (!query->raw && !reading.deducts)
		exact_rule_the_rest(&reading.exact, heap->pools);
	if (query->moment)
		rest = find_in_moment(&reading, query->moment);
	else
		find_in_view(&reading, reading.exact.view);
	if (figure(&reading, HTALLY_STAT_ALLOC_WIDENED)) {
		note_thinned_sites(&reading);
		note_picked_sites(&reading);
	}
	settle(&reading);
	if (reading.deducts)
		nested_deduct(heap, &reading.exact);
	add_inherited(&reading);
	add_smaller(&reading, rest);
	add_up(&reading, apply_ceiling(&reading));
	if (query->labels)
		slices_split(heap, reading.profile, reading.exact.view,
			     query->moment);
	exact_free(&reading.exact);
	free(reading.unseen);
	free(reading.found);
}

void heap_free(struct heap *heap)
{
	free(heap->shares);
	free(heap->pools);
	free(heap->made);
	free(heap->unsliced);
}
