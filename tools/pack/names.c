// SPDX-License-Identifier: MIT
#include "tools/pack/names.h"

#include <inttypes.h>
#include <string.h>

#include "tools/pack/format.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"
#include "tools/util/map.h"

/* The fewest bytes that each can take. */
#define BINARY_LEAST 5
#define ADDRESS_LEAST 6
#define PROCESS_LEAST 3

struct named_address {
	uint64_t address;
	const char *chain; /* in the block */
};

struct pack_names {
	struct bytes block;
	const char *strings;
	size_t strings_size;
	struct pack_binary *binaries;
	size_t binary_count;
	const char **warnings;
	size_t warning_count;
	struct named_address *addresses; /* rising, within each binary */
	size_t address_count;
	struct map generated; /* from a process to its binary's number */
};

static const char *take_string(const struct pack_names *names,
			       struct cursor *cursor)
{
	const uint64_t at = cursor_number(cursor, names->strings_size - 1);

	cursor->bad |= at && names->strings[at - 1];
	return cursor->bad ? "" : names->strings + at;
}

static struct symbol take_symbol(const struct pack_names *names,
				 struct cursor *cursor)
{
	struct symbol symbol = { 0 };
	uint64_t line;

	symbol.name = take_string(names, cursor);
	symbol.system_name = take_string(names, cursor);
	symbol.file = take_string(names, cursor);
	line = cursor_number(cursor, 2 * (uint64_t)UINT32_MAX + 1);
	symbol.line = (uint32_t)(line / 2);
	symbol.inlined = line % 2;
	return symbol;
}

struct parser {
	struct pack_names *names;
	struct cursor cursor;
	uint64_t spelled;
	uint64_t spelled_max;
};

static bool goes_on(const struct parser *parser)
{
	return !parser->cursor.bad && parser->spelled <= parser->spelled_max;
}

static void parse_chain(struct parser *parser)
{
	size_t count = cursor_number(&parser->cursor, PACK_CHAIN_MAX);

	parser->cursor.bad |= !count;
	for (; count && goes_on(parser); count--) {
		const struct symbol symbol =
			take_symbol(parser->names, &parser->cursor);

		parser->spelled += strlen(symbol.name) + strlen(symbol.file) +
				   strlen(symbol.system_name);
	}
}

static void parse_warnings(struct parser *parser, struct pack_binary *binary)
{
	struct pack_names *names = parser->names;

	binary->first_warning = names->warning_count;
	binary->warning_count =
		cursor_number(&parser->cursor, PACK_WARNINGS_MAX);
	for (size_t i = 0; i < binary->warning_count && goes_on(parser); i++) {
		const char *text = take_string(names, &parser->cursor);

		names->warnings = cli_grow(names->warnings,
					   names->warning_count, sizeof(text));
		names->warnings[names->warning_count++] = text;
		parser->spelled += strlen(text);
	}
}

static void parse_binary(struct parser *parser, struct pack_binary *binary)
{
	static uint64_t serials;
	struct pack_names *names = parser->names;
	struct cursor *cursor = &parser->cursor;
	uint64_t address = 0;

	binary->names = names;
	binary->serial = ++serials;
	binary->text.address = cursor_number(cursor, UINT64_MAX);
	binary->text.size = cursor_number(cursor, UINT64_MAX);
	binary->text.offset = cursor_number(cursor, UINT64_MAX);
	parse_warnings(parser, binary);
	binary->first_address = names->address_count;
	binary->address_count = cursor_count(cursor, ADDRESS_LEAST);
	for (size_t i = 0; i < binary->address_count && goes_on(parser); i++) {
		const uint64_t step =
			cursor_number(cursor, UINT64_MAX - address);

		cursor->bad |= i && !step;
		address += step;
		names->addresses =
			cli_grow(names->addresses, names->address_count,
				 sizeof(*names->addresses));
		names->addresses[names->address_count++] =
			(struct named_address){ address, cursor->at };
		parse_chain(parser);
	}
}

static void parse_processes(struct parser *parser)
{
	struct pack_names *names = parser->names;
	struct cursor *cursor = &parser->cursor;
	const size_t tag = strlen(PACK_PROCESSES_TAG);
	size_t count;

	/* The block may end here, or go on with what only a later release knows. */
	if (cursor->left < tag ||
	    memcmp(cursor->at, PACK_PROCESSES_TAG, tag) != 0)
		return;
	cursor_take(cursor, tag);
	count = cursor_number(
		cursor, MIN_OF(cursor->left / PROCESS_LEAST, PACK_MEMBERS_MAX));
	for (; count && !cursor->bad; count--) {
		struct map_words key = { 0 };
		uint64_t *number;

		key.a = cursor_number(cursor, UINT32_MAX);
		key.b = cursor_number(cursor, UINT64_MAX);
		number = map_get(&names->generated, MAP_KEY(key)) ?:
				 map_add(&names->generated, MAP_KEY(key),
					 sizeof(*number));
		*number = cursor_number(cursor, UINT64_MAX);
		cursor->bad |= *number >= names->binary_count;
	}
}

static void parse(struct parser *parser)
{
	struct pack_names *names = parser->names;
	struct cursor *cursor = &parser->cursor;

	names->strings_size = cursor_count(cursor, 1);
	names->strings = cursor_take(cursor, names->strings_size);
	if (!names->strings || !names->strings_size ||
	    names->strings[names->strings_size - 1]) {
		cursor->bad = true;
		return;
	}
	names->binary_count = cursor_number(
		cursor, MIN_OF(cursor->left / BINARY_LEAST, PACK_BINARIES_MAX));
	names->binaries =
		cli_resize(NULL, names->binary_count, sizeof(*names->binaries));
	for (size_t i = 0; i < names->binary_count && goes_on(parser); i++)
		parse_binary(parser, &names->binaries[i]);
	if (goes_on(parser))
		parse_processes(parser);
}

int pack_names_parse(struct bytes block, uint64_t file_size,
		     struct pack_names **out, const struct htally_error *error)
{
	struct parser parser = {
		.names = cli_resize(NULL, 1, sizeof(*parser.names)),
		.cursor = { block.data, block.size, false },
		.spelled_max = pack_spelled_max(file_size),
	};

	*parser.names = (struct pack_names){ .block = block };
	parse(&parser);
	if (goes_on(&parser)) {
		*out = parser.names;
		return 0;
	}
	pack_names_free(parser.names);
	if (parser.cursor.bad)
		return pack_damaged(error, "its names make no sense");
	return htally_fail(
		error, -EFBIG,
		"for its size, the pack's names spell out to over the limit of %s",
		human_size((double)parser.spelled_max).text);
}

void pack_names_free(struct pack_names *names)
{
	if (!names)
		return;
	free(names->block.data);
	free(names->binaries);
	free(names->warnings);
	free(names->addresses);
	map_free(&names->generated);
	free(names);
}

const struct pack_binary *pack_names_binary(const struct pack_names *names,
					    uint64_t index)
{
	return index < names->binary_count ? &names->binaries[index] : NULL;
}

const struct pack_binary *pack_names_generated(const struct pack_names *names,
					       const struct htally_host *host)
{
	const struct map_words key = { host->pid, host->started_ns, 0 };
	const uint64_t *number = map_get(&names->generated, MAP_KEY(key));

	return number ? &names->binaries[*number] : NULL;
}

static int by_address(const void *key, const void *element)
{
	const uint64_t a = *(const uint64_t *)key;
	const uint64_t b = ((const struct named_address *)element)->address;

	return (a > b) - (a < b);
}

const char *pack_binary_warning(const struct pack_binary *binary, size_t index)
{
	return binary->names->warnings[binary->first_warning + index];
}

static void warn(const struct pack_binary *binary, struct symbols *symbols)
{
	for (size_t i = 0; i < binary->warning_count; i++)
		symbols_keep_warning(symbols, binary->serial, i,
				     pack_binary_warning(binary, i));
}

struct symbol_segment pack_binary_text(const struct pack_binary *binary,
				       struct symbols *symbols)
{
	warn(binary, symbols);
	return binary->text;
}

static const struct symbol_chain *keep_chain(const struct pack_binary *binary,
					     struct symbols *symbols,
					     const struct named_address *found)
{
	const struct bytes *block = &binary->names->block;
	const size_t offset = (size_t)(found->chain - block->data);
	struct cursor cursor = { found->chain, block->size - offset, false };
	const size_t count = cursor_number(&cursor, PACK_CHAIN_MAX);
	struct symbol *items = cli_resize(NULL, count, sizeof(*items));
	const struct symbol_chain *chain;

	for (size_t i = 0; i < count; i++)
		items[i] = take_symbol(binary->names, &cursor);
	chain = symbols_keep(symbols, binary->serial, found->address, items,
			     count);
	free(items);
	return chain;
}

const struct symbol_chain *pack_binary_find(const struct pack_binary *binary,
					    struct symbols *symbols,
					    uint64_t address)
{
	const struct symbol_chain *chain =
		symbols_kept(symbols, binary->serial, address);
	const struct named_address *found = NULL;

	if (chain)
		return chain;
	warn(binary, symbols);
	if (binary->address_count)
		found = bsearch(
			&address,
			binary->names->addresses + binary->first_address,
			binary->address_count, sizeof(*found), by_address);
	return found ? keep_chain(binary, symbols, found) : NULL;
}

const struct symbol_chain *pack_binary_at(const struct pack_binary *binary,
					  struct symbols *symbols,
					  const char *path, uint64_t address)
{
	const struct symbol_chain *chain =
		pack_binary_find(binary, symbols, address);
	char *name;

	if (chain)
		return chain;
	/* The files at that path here may be any others, so none is opened. */
	name = cli_format("%s+%#" PRIx64, basename(path), address);
	chain = symbols_named(symbols, name, NULL, 0);
	free(name);
	return chain;
}
