// SPDX-License-Identifier: MIT
/*
 * The heap profile: a tree of calls by function, and the top holders by line.
 * Stacks share their outer frames, so deep ones cost little.
 */
#include "tools/profile/holders.h"
#include "tools/profile/notes.h"
#include "tools/report/report.h"
#include "tools/util/cli.h"

#define HOLDERS_SHOWN 10
#define HOLDER_DEPTH 4

/* Both are numbered from 1, in the order met. */
struct tree {
	struct map functions; /* of name and file */
	struct map nodes;     /* of parent and function; 0 is the root */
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

static void put_site(struct htally_json *json, const struct htally_site *site,
		     size_t node)
{
	htally_json_open(json, NULL, '{');
	htally_json_u64(json, "node", node);
	htally_json_string(json, "type", site->type);
	for (int view = 0; view < HTALLY_VIEWS; view++) {
		htally_json_open(json, profile_view_name(view), '[');
		report_number(json, NULL, site->bytes[view].value);
		report_number(json, NULL, site->bytes[view].variance);
		report_number(json, NULL, site->objects[view].value);
		htally_json_close(json, ']');
	}
	htally_json_close(json, '}');
}

static void put_tree(struct htally_json *json, struct profile *profile)
{
	const struct htally_site *site;
	struct tree tree = { 0 };

	htally_json_open(json, "sites", '[');
	for (size_t i = 0;
	     (site = htally_recording_site(profile->recording, i)); i++)
		put_site(json, site, node_of(&tree, profile, site));
	htally_json_close(json, ']');

	htally_json_open(json, "nodes", '[');
	for (size_t i = 0; i < tree.nodes.count; i++) {
		htally_json_u64(json, NULL, key_at(&tree.nodes, i)->a);
		htally_json_u64(json, NULL, key_at(&tree.nodes, i)->b - 1);
	}
	htally_json_close(json, ']');

	htally_json_open(json, "functions", '[');
	for (size_t i = 0; i < tree.functions.count; i++) {
		const struct map_words *key = key_at(&tree.functions, i);

		htally_json_open(json, NULL, '[');
		htally_json_string(json, NULL, (const char *)(uintptr_t)key->a);
		htally_json_string(json, NULL, (const char *)(uintptr_t)key->b);
		htally_json_close(json, ']');
	}
	htally_json_close(json, ']');
	map_free(&tree.functions);
	map_free(&tree.nodes);
}

static void put_amount(struct htally_json *json, const struct holder *holder)
{
	report_number(json, "bytes", holder->bytes.value);
	report_number(json, "low", holder->low);
	report_number(json, "high", holder->high);
	report_number(json, "objects", holder->objects.value);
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

static void put_view(struct htally_json *json, struct profile *profile,
		     enum htally_view view)
{
	const struct holders_query query = { view, HOLDERS_BY_LINE,
					     HOLDER_DEPTH };
	struct holders holders;

	holders_find(&holders, profile, &query);
	htally_json_open(json, profile_view_name(view), '{');
	put_amount(json, &holders.total);
	htally_json_u64(json, "count", holders.count);
	htally_json_open(json, "holders", '[');
	for (size_t i = 0; i < holders.count && i < HOLDERS_SHOWN; i++)
		put_holder(json, &holders, &holders.items[i]);
	htally_json_close(json, ']');
	htally_json_close(json, '}');
	holders_free(&holders);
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

void report_stacks(struct htally_json *json, const struct target *target)
{
	struct symbols *symbols;
	struct profile profile;

	if (!htally_recording_has_profile(target->recording))
		return;
	symbols = symbols_new();
	profile_init(&profile, symbols, target->recording, target->pid);
	htally_json_open(json, "profile", '{');
	put_tree(json, &profile);
	for (int view = 0; view < HTALLY_VIEWS; view++)
		put_view(json, &profile, view);
	put_notes(json, &profile);
	htally_json_close(json, '}');
	symbols_warn(symbols);
	profile_exit(&profile);
	symbols_free(symbols);
}
