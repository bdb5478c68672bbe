// SPDX-License-Identifier: MIT
#include "tools/pack/naming.h"

#include "tools/jit/names.h"
#include "tools/pack/member.h"
#include "tools/profile/frames.h"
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
	struct named_binary *by_module[HTALLY_MODULES_MAX + 1];
	struct named_binary *generated; /* for the code in no module */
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
				       const struct pack_binary *packed)
{
	struct naming *naming = walk->naming;
	struct named_binary *binary =
		map_add(&naming->binaries, MAP_KEY(key), sizeof(*binary));

	binary->number = (uint32_t)naming->binaries.count - 1;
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
	binary = map_get(&naming->binaries, MAP_KEY(key));
	if (!binary) {
		binary = new_binary(walk, key, packed);
		binary->text = profile_text(&walk->profile, module);
	}
	keep_warnings(naming, binary);
	bytes_put_number(walk->modules, number);
	bytes_put_number(walk->modules, binary->number);
	return walk->by_module[number] = binary;
}

/* Each process has one, even if the pack has several copies of it. */
static struct named_binary *binary_for_generated(struct walk *walk)
{
	struct naming *naming = walk->naming;
	const struct htally_recording *recording = walk->profile.recording;
	const struct htally_host *host = &recording->host;
	const struct map_words key = { host->pid, host->started_ns, 1 };
	const struct pack_binary *packed = pack_binary_of(recording, NULL);
	struct named_binary *binary = map_get(&naming->binaries, MAP_KEY(key));
	const struct jit_names *jit;

	if (binary)
		return binary;
	binary = new_binary(walk, key, packed);
	naming->process_count++;
	bytes_put_number(&naming->processes, host->pid);
	bytes_put_number(&naming->processes, host->started_ns);
	bytes_put_number(&naming->processes, binary->number);
	if (packed)
		return binary;
	/* Not by keep_warnings(), since one that several have is said only once. */
	jit = symbols_jit(naming->symbols, recording, walk->profile.pid);
	for (size_t i = 0; i < jit->warning_count; i++)
		keep_warning(binary,
			     symbols_intern(naming->symbols, jit->warnings[i]));
	return binary;
}

static void keep_name(struct named_binary *binary, uint64_t address,
		      const struct symbol_chain *chain)
{
	struct named *named =
		map_add(&binary->addresses, MAP_KEY(address), sizeof(*named));

	*named = (struct named){ address, chain };
}

static void name_generated(struct walk *walk, uint64_t address)
{
	struct naming *naming = walk->naming;
	const struct symbol_chain *chain;

	if (!walk->generated)
		walk->generated = binary_for_generated(walk);
	chain = profile_generated(&walk->profile, address);
	if (chain && !map_get(&walk->generated->addresses, MAP_KEY(address)))
		keep_name(walk->generated, address, chain);
	/* Those that were just said are not the next binary's. */
	while (symbols_warning(naming->symbols, naming->warnings))
		naming->warnings++;
}

static void name_frame(uint64_t frame, void *arg)
{
	struct walk *walk = arg;
	const uint32_t number = htally_frame_module(frame);
	const struct htally_module *module;
	struct named_binary *binary;
	uint64_t address;

	if (frame_is_generated(frame)) {
		name_generated(walk, frame - 1);
		return;
	}
	/* A host's frames have their names in the recording. */
	if (number > HTALLY_MODULES_MAX || !htally_frame_address(frame))
		return;
	binary = binary_for(walk, number);
	if (!binary)
		return;
	module = walk->profile.recording->profile->by_number[number];
	address = htally_frame_address(frame) - 1 - module->bias;
	if (map_get(&binary->addresses, MAP_KEY(address)))
		return;
	keep_name(binary, address,
		  profile_chain(&walk->profile, module, address));
	keep_warnings(walk->naming, binary);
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
	frames_visit(recording, name_frame, &walk);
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
	if (naming->process_count) {
		bytes_put(block, PACK_PROCESSES_TAG,
			  strlen(PACK_PROCESSES_TAG));
		bytes_put_number(block, naming->process_count);
		bytes_put(block, naming->processes.data,
			  naming->processes.size);
	}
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
	free(naming->processes.data);
}
