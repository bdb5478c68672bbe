// SPDX-License-Identifier: MIT
/*
 * The heap profile: a tree of calls by function, and the top holders by line.
 * Stacks share their outer frames, so deep ones cost little.
 */
#include <math.h>

#include "tools/profile/notes.h"
#include "tools/report/report.h"
#include "tools/util/cli.h"

#define HOLDERS_SHOWN 10
#define HOLDER_DEPTH 4

/* Each is numbered from 1, in the order met. */
struct tree {
	struct map functions; /* of name and file */
	struct map nodes;     /* of parent and function; 0 is the root */
	struct map sites;     /* of node and type */
	struct map known;     /* from a site of the recording to one of those */
};

static size_t number_of(struct map *map, uint64_t a, uint64_t b)
{
	const struct map_words key = { a, b, 0 };

	return map_number(map, MAP_KEY(key)) + 1;
}

static const struct map_words *key_at(const struct map *map, size_t index)
{
	return (const void *)map->entries[index]->key;
}

static size_t node_of(struct tree *tree, struct profile *profile,
		      const struct htally_site *site)
{
	const struct symbol *const *stack;
	size_t node = 0;

	for (size_t i = profile_symbols(profile, site, 0, &stack); i--;) {
		const size_t function =
			number_of(&tree->functions, (uintptr_t)stack[i]->name,
				  (uintptr_t)stack[i]->file);

		node = number_of(&tree->nodes, node, function);
	}
	return node;
}

/* Sites are numbered as they are met, by where they stand in the tree. */
static size_t site_of(struct tree *tree, struct profile *profile,
		      const struct htally_site *site)
{
	const struct map_words address = { .a = (uintptr_t)site };
	const size_t *known = map_get(&tree->known, MAP_KEY(address));
	size_t number;

	if (known)
		return *known;
	number = number_of(&tree->sites, node_of(tree, profile, site),
			   (uintptr_t)symbols_intern(profile->symbols,
						     site->type)) -
		 1;
	/* One that a heap made up goes with it, and its address may come again. */
	if (!site_is_made_up(site))
		*(size_t *)map_add(&tree->known, MAP_KEY(address),
				   sizeof(number)) = number;
	return number;
}

static void put_shares(struct htally_json *json, struct tree *tree,
		       const struct holders *holders)
{
	htally_json_open(json, "shares", '[');
	for (size_t i = 0; i < holders->heap.count; i++) {
		const struct share *share = &holders->heap.shares[i];

		htally_json_u64(json, NULL,
				site_of(tree, holders->profile, share->site));
		report_number(json, NULL, share->bytes);
		report_number(json, NULL, round(share->bytes * share->weight));
		report_number(json, NULL, share->objects);
	}
	htally_json_close(json, ']');
}

static void put_tree(struct htally_json *json, const struct tree *tree)
{
	htally_json_open(json, "sites", '[');
	for (size_t i = 0; i < tree->sites.count; i++) {
		const struct map_words *key = key_at(&tree->sites, i);

		htally_json_open(json, NULL, '{');
		htally_json_u64(json, "node", key->a);
		htally_json_string(json, "type",
				   (const char *)(uintptr_t)key->b);
		htally_json_close(json, '}');
	}
	htally_json_close(json, ']');

	htally_json_open(json, "nodes", '[');
	for (size_t i = 0; i < tree->nodes.count; i++) {
		htally_json_u64(json, NULL, key_at(&tree->nodes, i)->a);
		htally_json_u64(json, NULL, key_at(&tree->nodes, i)->b - 1);
	}
	htally_json_close(json, ']');

	htally_json_open(json, "functions", '[');
	for (size_t i = 0; i < tree->functions.count; i++) {
		const struct map_words *key = key_at(&tree->functions, i);

		htally_json_open(json, NULL, '[');
		htally_json_string(json, NULL, (const char *)(uintptr_t)key->a);
		htally_json_string(json, NULL, (const char *)(uintptr_t)key->b);
		htally_json_close(json, ']');
	}
	htally_json_close(json, ']');
}

static void put_amount(struct htally_json *json, const struct holder *holder)
{
	report_number(json, "bytes", holder->bytes);
	report_number(json, "low", holder->low);
	report_number(json, "high", holder->high);
	report_number(json, "objects", holder->objects);
}

static void put_holder(struct htally_json *json, const struct holders *holders,
		       const struct holder *holder)
{
	const struct symbol *const *stack;
	const size_t depth = holders_stack(holders, holder, &stack);

	htally_json_open(json, NULL, '{');
	put_amount(json, holder);
	htally_json_string(json, "purpose", holder->purpose);
	htally_json_string(json, "type", holder->type);
	htally_json_open(json, "stack", '[');
	for (size_t i = 0; i < depth; i++) {
		htally_json_open(json, NULL, '{');
		htally_json_string(json, "name", stack[i]->name);
		htally_json_string(json, "file", stack[i]->file);
		htally_json_u64(json, "line", stack[i]->line);
		htally_json_close(json, '}');
	}
	htally_json_close(json, ']');
	htally_json_close(json, '}');
}

static void put_heap(struct htally_json *json, const char *key,
		     struct tree *tree, struct profile *profile,
		     const struct heap_query *heap)
{
	const struct holders_query query = { *heap, HOLDERS_BY_LINE,
					     HOLDER_DEPTH };
	const size_t shown = heap->moment ? HOLDERS_SHOWN / 2 : HOLDERS_SHOWN;
	struct holders holders;

	holders_find(&holders, profile, &query);
	htally_json_open(json, key, '{');
	htally_json_u64(json, "ns", holders.heap.time_ns);
	htally_json_string(json, "coverage",
			   profile_coverage(profile->recording, &holders).text);
	put_amount(json, &holders.total);
	htally_json_u64(json, "count", holders.count);
	htally_json_open(json, "holders", '[');
	for (size_t i = 0; i < holders.count && i < shown; i++)
		put_holder(json, &holders, &holders.items[i]);
	htally_json_close(json, ']');
	put_shares(json, tree, &holders);
	htally_json_close(json, '}');
	holders_free(&holders);
}

static void put_heaps(struct htally_json *json, struct profile *profile,
		      bool raw)
{
	const struct htally_loaded_profile *loaded =
		profile->recording->profile;
	struct tree tree = { 0 };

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
	map_free(&tree.functions);
	map_free(&tree.nodes);
	map_free(&tree.sites);
	map_free(&tree.known);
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
