// SPDX-License-Identifier: MIT
#include "tools/report/calls.h"

static size_t number_of(struct map *map, uint64_t a, uint64_t b, uint64_t c)
{
	const struct map_words key = { a, b, c };

	return map_number(map, MAP_KEY(key));
}

static const struct map_words *key_at(const struct map *map, size_t index)
{
	return (const void *)map->entries[index]->key;
}

static size_t function_of(struct calls *calls, const struct symbol *symbol)
{
	const size_t function =
		number_of(&calls->functions, (uintptr_t)symbol->name,
			  (uintptr_t)symbol->file, 0);

	if (symbol->line)
		number_of(&calls->lines, function, symbol->line, 0);
	return function;
}

/* Where its whole stack ends in the tree of calls, whose root is 0. */
static size_t node_of(struct calls *calls, struct profile *profile,
		      const struct htally_site *site)
{
	const struct symbol *const *stack;
	size_t node = 0;

	for (size_t i = profile_symbols(profile, site, 0, &stack); i--;)
		node = 1 + number_of(&calls->nodes, node,
				     function_of(calls, stack[i]), 0);
	return node;
}

/* Its innermost frames with their lines: what tells one holder from another. */
static size_t stack_of(struct calls *calls, const struct symbol *const *stack,
		       size_t depth)
{
	size_t id = 0;

	while (depth--)
		id = 1 + number_of(&calls->stacks, id,
				   function_of(calls, stack[depth]),
				   stack[depth]->line);
	return id;
}

size_t calls_holder(struct calls *calls, const struct holders *holders,
		    const struct holder *holder)
{
	const struct symbol *const *stack;
	const size_t depth = holders_stack(holders, holder, &stack);

	return stack_of(calls, stack, depth);
}

size_t calls_label(struct calls *calls, const char *label)
{
	return number_of(&calls->labels, (uintptr_t)label, 0, 0);
}

static size_t kind_of(struct calls *calls, struct symbols *symbols,
		      const struct htally_site *site)
{
	return number_of(&calls->kinds,
			 (uintptr_t)symbols_intern(symbols, site->type),
			 (uintptr_t)symbols_intern(symbols, site->space),
			 (uintptr_t)symbols_intern(symbols, site->purpose));
}

size_t calls_site(struct calls *calls, const struct holders *holders,
		  const struct htally_site *site)
{
	struct profile *profile = holders->profile;
	const struct map_words address = { .a = (uintptr_t)site };
	const size_t *known = map_get(&calls->known, MAP_KEY(address));
	const struct symbol *const *frames;
	size_t node, depth, stack, number;

	if (known)
		return *known;
	node = node_of(calls, profile, site);
	depth = profile_symbols(profile, site, HOLDER_DEPTH, &frames);
	stack = stack_of(calls, frames, depth);
	number = number_of(&calls->sites, node, stack,
			   kind_of(calls, profile->symbols, site));
	/* One that a heap made up goes with it, and its address may come again. */
	if (!site_is_made_up(site) && !holders->heap.unsliced)
		*(size_t *)map_add(&calls->known, MAP_KEY(address),
				   sizeof(number)) = number;
	return number;
}

void calls_forget_sites(struct calls *calls)
{
	map_free(&calls->known);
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

void calls_put(struct htally_json *json, const struct calls *calls)
{
	put_names(json, "functions", &calls->functions, 2);
	put_numbers(json, "lines", &calls->lines, 2);
	put_numbers(json, "nodes", &calls->nodes, 2);
	put_numbers(json, "stacks", &calls->stacks, 3);
	put_names(json, "kinds", &calls->kinds, 3);
	put_numbers(json, "sites", &calls->sites, 3);
	if (calls->labelled)
		put_names(json, "labels", &calls->labels, 1);
}

void calls_free(struct calls *calls)
{
	map_free(&calls->functions);
	map_free(&calls->lines);
	map_free(&calls->nodes);
	map_free(&calls->stacks);
	map_free(&calls->kinds);
	map_free(&calls->sites);
	map_free(&calls->labels);
	map_free(&calls->known);
}
