// SPDX-License-Identifier: MIT
#include "tools/profile/holders.h"

#include <math.h>

#include "tools/util/cli.h"

static uint64_t mix_in(uint64_t key, const void *interned)
{
	return htally_mix(key + (uintptr_t)interned);
}

/*
 * Stacks are told apart by a 64-bit hash, so that none need be kept. Among
 * 100,000 holders, two collide once in four billion profiles.
 */
static uint64_t key_of(const struct holders *holders, const struct holder *one)
{
	const uint32_t by = holders->query.by;
	const struct symbol *const *stack;
	const size_t count = holders_stack(holders, one, &stack);
	uint64_t key = mix_in(mix_in(0, one->label), one->module);

	if (by & HOLDERS_BY_PURPOSE)
		key = mix_in(mix_in(key, one->space), one->purpose);
	if (by & HOLDERS_BY_TYPE)
		key = mix_in(key, one->type);
	for (size_t i = 0; i < count; i++) {
		key = mix_in(key, stack[i]->name);
		if (by & HOLDERS_BY_LINE)
			key = mix_in(key ^ (uint64_t)stack[i]->line << 32,
				     stack[i]->file);
	}
	return key;
}

/* Lifetimes are of all that was allocated, so they follow that view's scale. */
static void add_lifetimes(struct holder *sum, const struct share *share)
{
	const struct htally_site *site = share->site;
	const double allocated = site->objects[HTALLY_VIEW_ALLOCATED].value;

	for (size_t i = 0; allocated > 0 && i < HTALLY_LIFETIME_CLASSES; i++)
		sum->lifetimes[i] +=
			site->lifetimes[i] * share->objects / allocated;
	sum->followed += allocated > 0 ? share->objects : 0;
}

void holder_keep_shared_names(struct holder *holder, const struct holder *other)
{
	if (holder->space != other->space || holder->purpose != other->purpose)
		holder->space = holder->purpose = NULL;
	if (holder->type != other->type)
		holder->type = NULL;
}

/* Gives the index of the holder that @site belongs to. */
static size_t holder_for(struct holders *holders, struct map *places,
			 const struct htally_site *site)
{
	struct symbols *symbols = holders->profile->symbols;
	const uint32_t by = holders->query.by;
	struct holder one = {
		.space = symbols_intern(symbols, site->space),
		.purpose = symbols_intern(symbols, site->purpose),
		.type = symbols_intern(symbols, site->type),
		.label = by & HOLDERS_BY_LABEL ?
				 symbols_intern(symbols, site_label(site)) :
				 NULL,
		.module = by & HOLDERS_BY_MODULE ?
				  profile_module(holders->profile, site) :
				  NULL,
		.site = site,
		.made_up = site_is_made_up(site),
	};
	const struct map_words key = { key_of(holders, &one), 0, 0 };
	size_t *place = map_get(places, MAP_KEY(key));

	if (!place) {
		place = map_add(places, MAP_KEY(key), sizeof(*place));
		*place = holders->count;
		one.key = key.a;
		holders->items = cli_grow(holders->items, holders->count,
					  sizeof(*holders->items));
		holders->items[holders->count++] = one;
	}
	holder_keep_shared_names(&holders->items[*place], &one);
	return *place;
}

static int largest_first(const void *left, const void *right)
{
	const struct holder *a = left, *b = right;

	if (a->bytes != b->bytes)
		return a->bytes > b->bytes ? -1 : 1;
	return (a->site > b->site) - (a->site < b->site);
}

static int most_objects_first(const void *left, const void *right)
{
	const struct holder *a = left, *b = right;

	if (a->objects != b->objects)
		return a->objects > b->objects ? -1 : 1;
	return largest_first(left, right);
}

void holders_sort(struct holders *holders)
{
	if (holders->count)
		qsort(holders->items, holders->count, sizeof(*holders->items),
		      holders->query.by_objects ? most_objects_first :
						  largest_first);
}

double holders_missed(const struct holders *holders)
{
	double missed = 0;

	for (uint32_t i = 0; holders->heap.pools &&
			     i <= holders->profile->recording->name_count;
	     i++)
		missed += holders->heap.pools[i].missed;
	return missed;
}

/* Bytes with no sample may be any label's or module's, whatever their purpose. */
static void widen_by_missed(const struct holders *holders,
			    struct heap_sum *sums)
{
	const uint32_t broad = HOLDERS_BY_LABEL | HOLDERS_BY_MODULE;
	const double missed = holders_missed(holders);

	if (!holders->query.by || holders->query.by & ~broad)
		return;
	for (size_t i = 0; i < holders->count; i++)
		if (!holders->items[i].made_up)
			sums[i].missed = missed;
}

static void set_figures(struct holder *holder, struct heap_sum *sum,
			const struct heap *heap)
{
	const struct interval interval = heap_sum_finish(sum, heap);

	holder->bytes = sum->bytes;
	holder->objects = sum->objects;
	holder->object_variance = sum->object_variance;
	holder->low = interval.low;
	holder->high = interval.high;
	holder->biased = sum->biased;
	holder->weight = sum->variance / sum->bytes;
}

void holders_find(struct holders *holders, struct profile *profile,
		  const struct holders_query *query)
{
	const struct heap *heap = &holders->heap;
	struct heap_sum *sums;
	struct map places = { 0 };

	*holders = (struct holders){ .profile = profile, .query = *query };
	holders->query.heap.labels = query->by & HOLDERS_BY_LABEL;
	holders->query.heap.view = heap_view(profile->recording, &query->heap);
	heap_read(&holders->heap, profile->recording, &holders->query.heap);
	sums = cli_resize(NULL, heap->count, sizeof(*sums));
	for (size_t i = 0; i < heap->count; i++) {
		const struct share *share = &heap->shares[i];
		const size_t known = holders->count;
		const size_t place = holder_for(holders, &places, share->site);

		if (place == known) {
			sums[place] = (struct heap_sum){
				.whole_pools =
					!(query->by & ~HOLDERS_BY_PURPOSE),
			};
		}
		heap_sum_add(&sums[place], share);
		add_lifetimes(&holders->items[place], share);
		add_lifetimes(&holders->total, share);
		holders->total.objects += share->objects;
		holders->total.object_variance +=
			share->objects * share->object_weight;
		holders->total.weight +=
			share->weight * share->bytes / heap->bytes;
	}
	widen_by_missed(holders, sums);
	for (size_t i = 0; i < holders->count; i++)
		set_figures(&holders->items[i], &sums[i], heap);
	holders->total.bytes = heap->bytes;
	holders->total.low = heap->interval.low;
	holders->total.high = heap->interval.high;
	holders->total.biased = heap->biased;
	holders_sort(holders);
	map_free(&places);
	free(sums);
}

/* Their own variances bound them, and so does the total less the others. */
struct holder holders_rest(const struct holders *holders, size_t first)
{
	const struct holder *total = &holders->total;
	struct htally_estimate plain = { 0 };
	struct holder rest = { 0 };
	double up = pow(total->high - total->bytes, 2);
	double down = pow(total->bytes - total->low, 2);

	for (size_t i = 0; i < holders->count; i++) {
		const struct holder *one = &holders->items[i];

		if (i < first) {
			/* Then the total less the others says nothing. */
			if (one->biased)
				up = down = INFINITY;
			up += pow(one->bytes - one->low, 2);
			down += pow(one->high - one->bytes, 2);
			continue;
		}
		plain.value += one->bytes;
		plain.variance += one->bytes * one->weight;
		rest.objects += one->objects;
		rest.biased |= one->biased;
	}
	rest.bytes = plain.value;
	htally_estimate_interval(plain, &rest.low, &rest.high);
	rest.low = MAX_OF(rest.low, rest.bytes - sqrt(down));
	rest.high =
		MIN_OF(MIN_OF(rest.high, rest.bytes + sqrt(up)), total->high);
	return rest;
}

void holders_free(struct holders *holders)
{
	heap_free(&holders->heap);
	for (size_t i = 0; i < holders->count; i++)
		free(holders->items[i].stack);
	free(holders->items);
	*holders = (struct holders){ 0 };
}

size_t holders_stack(const struct holders *holders, const struct holder *holder,
		     const struct symbol *const **out)
{
	*out = holder->stack;
	if (!holder->site || !(holders->query.by & HOLDERS_BY_STACK))
		return holder->depth;
	return profile_symbols(holders->profile, holder->site,
			       holders->query.depth, out);
}
