// SPDX-License-Identifier: MIT
#include "tools/pack/naming.h"

#include "export/read/mappings.h"
#include "export/read/pins.h"
#include "lib/intern.h"
#include "tools/pack/member.h"
#include "tools/util/cli.h"

struct named_binary {
	uint32_t number;
	struct symbol_segment text;
	bool packed; /* its names come from a pack */
	const char **warnings;
	size_t warning_count;
	struct map addresses; /* to struct named */
};

struct named {
	uint64_t address;
	const struct symbol_chain *chain;
};

/* The naming of one recording. */
struct walk {
	struct naming *naming;
	struct profile profile;
	struct bytes *modules;
	struct map chunks; /* of stacks, that have been walked */
	struct named_binary *by_module[HTALLY_MODULES_MAX + 1];
};

static void keep_warning(struct named_binary *binary, const char *text)
{
	binary->warnings = cli_grow(binary->warnings, binary->warning_count,
				    sizeof(*binary->warnings));
	binary->warnings[binary->warning_count++] = text;
}

/* Whatever has been said since the last call was about @binary. */
static void keep_warnings(struct naming *naming, struct named_binary *binary)
{
	const char *text;

	for (; (text = symbols_warning(naming->symbols, naming->warnings));
	     naming->warnings++)
		if (!binary->packed)
			keep_warning(binary, text);
}

static struct named_binary *new_binary(struct walk *walk, struct map_words key,
				       const struct htally_module *module,
				       const struct pack_binary *packed)
{
	struct naming *naming = walk->naming;
	struct named_binary *binary =
		map_add(&naming->binaries, MAP_KEY(key), sizeof(*binary));

	binary->number = (uint32_t)naming->binaries.count - 1;
	binary->text = profile_text(&walk->profile, module);
	binary->packed = packed;
	/* One that another pack has too is said only once, but kept for both. */
	for (size_t i = 0; packed && i < packed->warning_count; i++)
		keep_warning(binary,
			     symbols_intern(naming->symbols,
					    pack_binary_warning(packed, i)));
	return binary;
}

static struct named_binary *binary_for(struct walk *walk, uint32_t number)
{
	struct naming *naming = walk->naming;
	const struct htally_recording *recording = walk->profile.recording;
	const struct htally_module *module =
		recording->profile->by_number[number];
	const struct pack_binary *packed;
	struct map_words key = { 0 };
	struct named_binary *binary;

	if (walk->by_module[number] || !module)
		return walk->by_module[number];
	packed = pack_binary_of(recording, module);
	if (packed)
		key.b = packed->serial;
	else
		key.a = (uintptr_t)symbols_binary(naming->symbols, module,
						  walk->profile.pid);
	binary = map_get(&naming->binaries, MAP_KEY(key)) ?:
			 new_binary(walk, key, module, packed);
	keep_warnings(naming, binary);
	bytes_put_number(walk->modules, number);
	bytes_put_number(walk->modules, binary->number);
	return walk->by_module[number] = binary;
}

static void name_frame(struct walk *walk, uint64_t frame)
{
	const uint32_t number = htally_frame_module(frame);
	const struct htally_module *module;
	struct named_binary *binary;
	struct named *named;
	uint64_t address;

	/* Other frames have their names in the recording, or have none. */
	if (number > HTALLY_MODULES_MAX || !htally_frame_address(frame))
		return;
	binary = binary_for(walk, number);
	if (!binary)
		return;
	module = walk->profile.recording->profile->by_number[number];
	address = htally_frame_address(frame) - 1 - module->bias;
	if (map_get(&binary->addresses, MAP_KEY(address)))
		return;
	named = map_add(&binary->addresses, MAP_KEY(address), sizeof(*named));
	named->address = address;
	named->chain = profile_chain(&walk->profile, module, address);
	keep_warnings(walk->naming, binary);
}

/* Stacks share their outer parts, and each part is walked once. */
static void name_stack(struct walk *walk, uint32_t id)
{
	const struct htally_loaded_arena *stacks =
		&walk->profile.recording->profile->stacks;

	while (id && !map_find(&walk->chunks, MAP_KEY(id))) {
		const struct htally_interned *chunk =
			htally_interned_at(stacks->bytes, stacks->size, id);
		const uint64_t *frames = (const void *)chunk->bytes;

		map_add(&walk->chunks, MAP_KEY(id), 0);
		for (size_t i = 0; i < chunk->size / sizeof(*frames); i++)
			name_frame(walk, frames[i]);
		id = chunk->tag;
	}
}

void naming_add(struct naming *naming, const struct htally_recording *recording,
		pid_t pid, struct bytes *modules)
{
	const struct htally_loaded_profile *loaded = recording->profile;
	struct walk walk = { .naming = naming, .modules = modules };

	if (!loaded)
		return;
	profile_init(&walk.profile, naming->symbols, recording, pid);
	/* pprof has a mapping for the program, even if no stack is in it. */
	for (uint32_t number = 1; number <= HTALLY_MODULES_MAX; number++)
		if (loaded->by_number[number] &&
		    !strcmp(loaded->by_number[number]->path,
			    recording->host.program))
			binary_for(&walk, number);
	for (size_t i = 0; i < loaded->site_count; i++)
		name_stack(&walk, loaded->sites[i].key.stack);
	for (size_t i = 0; i < loaded->failure_count; i++)
		name_stack(&walk, loaded->failures[i].site.key.stack);
	for (uint32_t i = 0; recording->pins && i < recording->pins->site_count;
	     i++)
		name_stack(&walk, recording->pins->sites[i].site.key.stack);
	for (size_t i = 0; i < loaded->origin_count; i++)
		name_stack(&walk, loaded->origins[i].site.key.stack);
	map_free(&walk.chunks);
	profile_exit(&walk.profile);
}

struct encoder {
	struct bytes strings;
	struct map places; /* of those, by their interned pointers */
	struct bytes binaries;
};

static void put_string(struct encoder *encoder, const char *text)
{
	size_t *place = map_get(&encoder->places, MAP_KEY(text));

	if (!place) {
		place = map_add(&encoder->places, MAP_KEY(text),
				sizeof(*place));
		*place = encoder->strings.size;
		bytes_put(&encoder->strings, text, strlen(text) + 1);
	}
	bytes_put_number(&encoder->binaries, *place);
}

static void put_chain(struct encoder *encoder, const struct symbol_chain *chain)
{
	bytes_put_number(&encoder->binaries, chain->count);
	for (size_t i = 0; i < chain->count; i++) {
		const struct symbol *symbol = &chain->items[i];

		put_string(encoder, symbol->name);
		put_string(encoder, symbol->system_name);
		put_string(encoder, symbol->file);
		bytes_put_number(&encoder->binaries,
				 2 * (uint64_t)symbol->line + symbol->inlined);
	}
}

static int by_address(const void *left, const void *right)
{
	const struct named *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

static void put_binary(struct encoder *encoder,
		       const struct named_binary *binary)
{
	const size_t count = binary->addresses.count;
	struct named *all = cli_resize(NULL, count, sizeof(*all));
	struct bytes *out = &encoder->binaries;

	bytes_put_number(out, binary->text.address);
	bytes_put_number(out, binary->text.size);
	bytes_put_number(out, binary->text.offset);
	bytes_put_number(out, binary->warning_count);
	for (size_t i = 0; i < binary->warning_count; i++)
		put_string(encoder, binary->warnings[i]);
	for (size_t i = 0; i < count; i++)
		all[i] = *(struct named *)binary->addresses.entries[i]->value;
	qsort(all, count, sizeof(*all), by_address);
	bytes_put_number(out, count);
	for (size_t i = 0; i < count; i++) {
		bytes_put_number(out,
				 all[i].address - (i ? all[i - 1].address : 0));
		put_chain(encoder, all[i].chain);
	}
	free(all);
}

void naming_encode(const struct naming *naming, struct bytes *block)
{
	struct encoder encoder = { 0 };

	/* The format wants at least one string. */
	bytes_put(&encoder.strings, "", 1);
	for (size_t i = 0; i < naming->binaries.count; i++)
		put_binary(&encoder, naming->binaries.entries[i]->value);
	bytes_put_number(block, encoder.strings.size);
	bytes_put(block, encoder.strings.data, encoder.strings.size);
	bytes_put_number(block, naming->binaries.count);
	bytes_put(block, encoder.binaries.data, encoder.binaries.size);
	free(encoder.strings.data);
	free(encoder.binaries.data);
	map_free(&encoder.places);
}

void naming_free(struct naming *naming)
{
	for (size_t i = 0; i < naming->binaries.count; i++) {
		struct named_binary *binary =
			naming->binaries.entries[i]->value;

		free(binary->warnings);
		map_free(&binary->addresses);
	}
	map_free(&naming->binaries);
}
