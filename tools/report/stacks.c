// SPDX-License-Identifier: MIT
/*
 * The heap profile. Functions, calls and holders are written once, and each heap
 * refers to them by number, so deep stacks and many moments cost little.
 */
#include <math.h>

#include "tools/profile/notes.h"
#include "tools/profile/slices.h"
#include "tools/report/report.h"
#include "tools/util/cli.h"

#define HOLDER_DEPTH 4

/* Each is numbered in the order met. page/types.d.ts says what they hold. */
struct tree {
	struct map functions;
	struct map lines;
	struct map nodes;
	struct map stacks;
	struct map kinds;
	struct map sites;
	struct map labels;
	struct map known; /* from a site of the recording to one of those */
	bool labelled;
};

static size_t number_of(struct map *map, uint64_t a, uint64_t b, uint64_t c)
{
	const struct map_words key = { a, b, c };

	return map_number(map, MAP_KEY(key));
}

static const struct map_words *key_at(const struct map *map, size_t index)
{
	return (const void *)map->entries[index]->key;
}

static size_t function_of(struct tree *tree, const struct symbol *symbol)
{
	const size_t function =
		number_of(&tree->functions, (uintptr_t)symbol->name,
			  (uintptr_t)symbol->file, 0);

	if (symbol->line)
		number_of(&tree->lines, function, symbol->line, 0);
	return function;
}

/* Where its whole stack ends in the tree of calls, whose root is 0. */
static size_t node_of(struct tree *tree, struct profile *profile,
		      const struct htally_site *site)
{
	const struct symbol *const *stack;
	size_t node = 0;

	for (size_t i = profile_symbols(profile, site, 0, &stack); i--;)
		node = 1 + number_of(&tree->nodes, node,
				     function_of(tree, stack[i]), 0);
	return node;
}

/* Its innermost frames with their lines: what tells one holder from another. */
static size_t stack_of(struct tree *tree, struct profile *profile,
		       const struct htally_site *site)
{
	const struct symbol *const *stack;
	size_t id = 0;

	for (size_t i = profile_symbols(profile, site, HOLDER_DEPTH, &stack);
	     i--;)
		id = 1 + number_of(&tree->stacks, id,
				   function_of(tree, stack[i]), stack[i]->line);
	return id;
}

static size_t kind_of(struct tree *tree, struct symbols *symbols,
		      const struct htally_site *site)
{
	return number_of(&tree->kinds,
			 (uintptr_t)symbols_intern(symbols, site->type),
			 (uintptr_t)symbols_intern(symbols, site->space),
			 (uintptr_t)symbols_intern(symbols, site->purpose));
}

static size_t site_of(struct tree *tree, const struct holders *holders,
		      const struct htally_site *site)
{
	struct profile *profile = holders->profile;
	const struct map_words address = { .a = (uintptr_t)site };
	const size_t *known = map_get(&tree->known, MAP_KEY(address));
	size_t node, stack, number;

	if (known)
		return *known;
	node = node_of(tree, profile, site);
	stack = stack_of(tree, profile, site);
	number = number_of(&tree->sites, node, stack,
			   kind_of(tree, profile->symbols, site));
	/* One that a heap made up goes with it, and its address may come again. */
	if (!site_is_made_up(site) && !holders->heap.unsliced)
		*(size_t *)map_add(&tree->known, MAP_KEY(address),
				   sizeof(number)) = number;
	return number;
}

/* The first @width words of each key, in one flat array. */
static void put_numbers(struct htally_json *json, const char *name,
			const struct map *map, size_t width)
{
	htally_json_open(json, name, '[');
	for (size_t i = 0; i < map->count; i++) {
		const struct map_words *key = key_at(map, i);
		const uint64_t words[] = { key->a, key->b, key->c };

		for (size_t word = 0; word < width; word++)
			htally_json_u64(json, NULL, words[word]);
	}
	htally_json_close(json, ']');
}

/* An array for each key, whose first @width words point to strings. */
static void put_names(struct htally_json *json, const char *name,
		      const struct map *map, size_t width)
{
	htally_json_open(json, name, '[');
	for (size_t i = 0; i < map->count; i++) {
		const struct map_words *key = key_at(map, i);
		const uintptr_t words[] = { key->a, key->b, key->c };

		htally_json_open(json, NULL, '[');
		for (size_t word = 0; word < width; word++)
			htally_json_string(json, NULL,
					   (const char *)words[word]);
		htally_json_close(json, ']');
	}
	htally_json_close(json, ']');
}

static void put_tree(struct htally_json *json, const struct tree *tree)
{
	put_names(json, "functions", &tree->functions, 2);
	put_numbers(json, "lines", &tree->lines, 2);
	put_numbers(json, "nodes", &tree->nodes, 2);
	put_numbers(json, "stacks", &tree->stacks, 3);
	put_names(json, "kinds", &tree->kinds, 3);
	put_numbers(json, "sites", &tree->sites, 3);
	if (tree->labelled)
		put_names(json, "labels", &tree->labels, 1);
}

static void tree_free(struct tree *tree)
{
	map_free(&tree->functions);
	map_free(&tree->lines);
	map_free(&tree->nodes);
	map_free(&tree->stacks);
	map_free(&tree->kinds);
	map_free(&tree->sites);
	map_free(&tree->labels);
	map_free(&tree->known);
}

/* Whole numbers stay exact. A fraction is worth its digits only in a small one. */
static double shortened(double value)
{
	return value < 100 ? round(value * 100) / 100 : round(value);
}

/*
 * In a heap by label, begins a row with the number of @site's. Returns false to
 * leave out bytes that may be any label's.
 */
static bool put_label(struct htally_json *json, struct tree *tree,
		      const struct holders *holders,
		      const struct htally_site *site)
{
	const char *label;

	if (!(holders->query.by & HOLDERS_BY_LABEL))
		return true;
	if (site_is_made_up(site))
		return false;
	label = symbols_intern(holders->profile->symbols,
			       *site->label ? site->label : NO_LABEL);
	htally_json_u64(json, NULL,
			number_of(&tree->labels, (uintptr_t)label, 0, 0));
	return true;
}

static void put_shares(struct htally_json *json, struct tree *tree,
		       const struct holders *holders)
{
	htally_json_open(json, "shares", '[');
	for (size_t i = 0; i < holders->heap.count; i++) {
		const struct share *share = &holders->heap.shares[i];

		if (!put_label(json, tree, holders, share->site))
			continue;
		htally_json_u64(json, NULL,
				site_of(tree, holders, share->site));
		report_number(json, NULL, round(share->bytes));
		report_number(json, NULL, shortened(share->weight));
		report_number(json, NULL, shortened(share->objects));
	}
	htally_json_close(json, ']');
}

/* The page adds up a holder's shares, but can't tell how the counters bound it. */
static void put_reaches(struct htally_json *json, struct tree *tree,
			const struct holders *holders)
{
	htally_json_open(json, "reaches", '[');
	for (size_t i = 0; i < holders->count; i++) {
		const struct holder *holder = &holders->items[i];

		if (holder->high - holder->low < 1 ||
		    !put_label(json, tree, holders, holder->site))
			continue;
		htally_json_u64(json, NULL,
				stack_of(tree, holders->profile, holder->site));
		report_number(json, NULL, round(holder->bytes - holder->low));
		report_number(json, NULL, round(holder->high - holder->bytes));
	}
	htally_json_close(json, ']');
}

static void put_sliced(struct htally_json *json, struct tree *tree,
		       struct profile *profile, struct holders_query query)
{
	struct holders holders;

	htally_json_open(json, "sliced", '{');
	query.by |= HOLDERS_BY_LABEL;
	holders_find(&holders, profile, &query);
	put_shares(json, tree, &holders);
	put_reaches(json, tree, &holders);
	holders_free(&holders);
	query.by = HOLDERS_BY_LABEL;
	holders_find(&holders, profile, &query);
	htally_json_open(json, "totals", '[');
	for (size_t i = 0; i < holders.count; i++) {
		const struct holder *holder = &holders.items[i];

		if (!put_label(json, tree, &holders, holder->site))
			continue;
		report_number(json, NULL, round(holder->bytes));
		report_number(json, NULL, round(holder->low));
		report_number(json, NULL, round(holder->high));
		report_number(json, NULL, shortened(holder->objects));
	}
	htally_json_close(json, ']');
	htally_json_close(json, '}');
	holders_free(&holders);
}

static void put_heap(struct htally_json *json, const char *key,
		     struct tree *tree, struct profile *profile,
		     const struct heap_query *heap)
{
	const struct holders_query query = { .heap = *heap,
					     .by = HOLDERS_BY_LINE,
					     .depth = HOLDER_DEPTH };
	struct holders holders;

	holders_find(&holders, profile, &query);
	htally_json_open(json, key, '{');
	htally_json_u64(json, "ns", holders.heap.time_ns);
	htally_json_string(json, "coverage",
			   profile_coverage(profile->recording, &holders).text);
	report_number(json, "bytes", round(holders.total.bytes));
	report_number(json, "low", round(holders.total.low));
	report_number(json, "high", round(holders.total.high));
	put_shares(json, tree, &holders);
	put_reaches(json, tree, &holders);
	if (tree->labelled)
		put_sliced(json, tree, profile, query);
	htally_json_close(json, '}');
	holders_free(&holders);
}

static void put_heaps(struct htally_json *json, struct profile *profile,
		      bool raw)
{
	const struct htally_loaded_profile *loaded =
		profile->recording->profile;
	struct tree tree = { .labelled = slices_differ(profile->recording) };

	for (int view = 0; view < HTALLY_VIEWS; view++)
		put_heap(json, profile_view_name(view), &tree, profile,
			 &(struct heap_query){ .view = view, .raw = raw });
	htally_json_open(json, "moments", '[');
	for (size_t i = 0; i < loaded->moment_count; i++)
		put_heap(json, NULL, &tree, profile,
			 &(struct heap_query){ .moment = loaded->moments[i],
					       .raw = raw });
	htally_json_close(json, ']');
	put_tree(json, &tree);
	tree_free(&tree);
}

static void put_notes(struct htally_json *json, const struct profile *profile)
{
	struct profile_notes notes;
	const char *warning;

	profile_notes_read(&notes, profile->recording);
	htally_json_open(json, "notes", '[');
	for (size_t i = 0; i < notes.count; i++)
		htally_json_string(json, NULL, notes.lines[i]);
	for (size_t i = 0; (warning = symbols_warning(profile->symbols, i));
	     i++)
		htally_json_string(json, NULL, warning);
	htally_json_close(json, ']');
}

void report_stacks(struct htally_json *json, const struct target *target,
		   struct symbols *symbols, bool raw)
{
	struct profile profile;

	if (!htally_recording_has_profile(target->recording))
		return;
	profile_init(&profile, symbols, target->recording, target->pid);
	htally_json_open(json, "profile", '{');
	put_heaps(json, &profile, raw);
	put_notes(json, &profile);
	htally_json_close(json, '}');
	profile_exit(&profile);
}
