// SPDX-License-Identifier: MIT
#include "tools/profile/holders.h"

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
	uint64_t key = 0;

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

static void add_figures(struct holder *sum, const struct htally_site *site,
			enum htally_view view)
{
	sum->bytes.value += site->bytes[view].value;
	sum->bytes.variance += site->bytes[view].variance;
	sum->objects.value += site->objects[view].value;
	sum->objects.variance += site->objects[view].variance;
	for (size_t i = 0; i < HTALLY_LIFETIME_CLASSES; i++)
		sum->lifetimes[i] += site->lifetimes[i];
}

void holder_keep_shared_names(struct holder *holder, const struct holder *other)
{
	if (holder->space != other->space || holder->purpose != other->purpose)
		holder->space = holder->purpose = NULL;
	if (holder->type != other->type)
		holder->type = NULL;
}

static struct holder *holder_for(struct holders *holders, struct map *places,
				 const struct htally_site *site)
{
	struct symbols *symbols = holders->profile->symbols;
	struct holder one = {
		.space = symbols_intern(symbols, site->space),
		.purpose = symbols_intern(symbols, site->purpose),
		.type = symbols_intern(symbols, site->type),
		.site = site,
	};
	const struct map_words key = { key_of(holders, &one), 0, 0 };
	size_t *place = map_get(places, MAP_KEY(key));
	struct holder *holder;

	if (!place) {
		place = map_add(places, MAP_KEY(key), sizeof(*place));
		*place = holders->count;
		one.key = key.a;
		holders->items = cli_grow(holders->items, holders->count,
					  sizeof(*holders->items));
		holders->items[holders->count++] = one;
	}
	holder = &holders->items[*place];
	holder_keep_shared_names(holder, &one);
	return holder;
}

static int largest_first(const void *left, const void *right)
{
	const struct holder *a = left, *b = right;

	if (a->bytes.value != b->bytes.value)
		return a->bytes.value > b->bytes.value ? -1 : 1;
	return (a->site > b->site) - (a->site < b->site);
}

static void set_interval(struct holder *holder)
{
	htally_estimate_interval(holder->bytes, &holder->low, &holder->high);
}

static bool holds_any(const struct htally_site *site, enum htally_view view)
{
	return site->bytes[view].value >= 0.5;
}

void holders_find(struct holders *holders, struct profile *profile,
		  const struct holders_query *query)
{
	const struct htally_site *site;
	struct map places = { 0 };

	*holders = (struct holders){ .profile = profile, .query = *query };
	for (size_t i = 0;
	     (site = htally_recording_site(profile->recording, i)); i++) {
		if (!holds_any(site, query->view))
			continue;
		add_figures(holder_for(holders, &places, site), site,
			    query->view);
		add_figures(&holders->total, site, query->view);
	}
	map_free(&places);
	for (size_t i = 0; i < holders->count; i++)
		set_interval(&holders->items[i]);
	set_interval(&holders->total);
	if (holders->count)
		qsort(holders->items, holders->count, sizeof(*holders->items),
		      largest_first);
}

void holders_free(struct holders *holders)
{
	free(holders->items);
	*holders = (struct holders){ 0 };
}

size_t holders_stack(const struct holders *holders, const struct holder *holder,
		     const struct symbol *const **out)
{
	*out = NULL;
	if (!(holders->query.by & HOLDERS_BY_STACK))
		return 0;
	return profile_symbols(holders->profile, holder->site,
			       holders->query.depth, out);
}
