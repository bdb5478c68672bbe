// SPDX-License-Identifier: MIT
#include "tools/profile/profile.h"

#include <inttypes.h>
#include <string.h>

#include "export/read/profile.h"
#include "tools/util/cli.h"

/* How many frames of allocators a short stack may skip. */
#define ALLOCATOR_FRAMES 32

static const struct htally_frame cut_frame = { .function = "[cut]" };
static const struct htally_frame overflow_frame = { .function = "[overflow]" };
static const struct htally_frame empty_frame = { .function = "[no stack]" };

void profile_init(struct profile *profile, struct symbols *symbols,
		  const struct htally_recording *recording, pid_t pid)
{
	const bool live =
		htally_recording_host(recording)->state == HTALLY_HOST_LIVE;

	*profile = (struct profile){
		.symbols = symbols,
		.recording = recording,
		.pid = live ? pid : 0,
	};
}

void profile_exit(struct profile *profile)
{
	map_free(&profile->known);
	free(profile->locations);
	free(profile->frames);
	free(profile->stack);
	free(profile->flat);
}

static const struct symbol_chain *name_frame(struct profile *profile,
					     const struct htally_frame *frame)
{
	struct symbols *symbols = profile->symbols;
	const struct htally_module *module = frame->module;
	const struct symbol_chain *chain;
	char *name;

	if (frame->address && module)
		return symbols_at(symbols,
				  symbols_binary(symbols, module, profile->pid),
				  frame->address - 1 - module->bias);
	if (frame->address)
		name = cli_format("%#" PRIx64, frame->address - 1);
	else if (frame->function && *frame->function)
		name = cli_format("%s", frame->function);
	else if (frame->file && *frame->file)
		name = cli_format("%s:%" PRIu32, frame->file, frame->line);
	else
		name = cli_format("[unknown]");
	chain = symbols_named(symbols, name, frame->file, frame->line);
	free(name);
	return chain;
}

static __noinline const struct profile_location *
add_location(struct profile *profile, struct map_words key,
	     const struct htally_frame *frame)
{
	struct profile_location *location =
		map_add(&profile->known, MAP_KEY(key), sizeof(*location));

	profile->locations =
		cli_grow(profile->locations, profile->location_count,
			 sizeof(struct profile_location *));
	profile->locations[profile->location_count++] = location;
	*location = (struct profile_location){
		.chain = name_frame(profile, frame),
		.id = profile->location_count,
		.address = frame->address ? frame->address - 1 : 0,
		.module = frame->address ? frame->module : NULL,
	};
	return location;
}

static inline const struct profile_location *
location_of(struct profile *profile, const struct htally_frame *frame)
{
	struct map_words key = { (uintptr_t)frame->module, frame->address,
				 UINT64_MAX };
	const struct profile_location *location;

	if (!frame->address)
		key = (struct map_words){ (uintptr_t)frame->function,
					  (uintptr_t)frame->file, frame->line };
	location = map_get(&profile->known, MAP_KEY(key));
	return location ? location : add_location(profile, key, frame);
}

/* Reads up to @limit frames, and then the mark if that was all of them. */
static size_t read_frames(struct profile *profile,
			  const struct htally_site *site, size_t limit)
{
	const char *stand_in =
		((const struct htally_loaded_site *)(const void *)site)
			->stand_in;
	size_t count = MIN_OF(site->depth, limit);

	if (count >= profile->room) {
		profile->room = 2 * count + 1;
		profile->frames = cli_resize(profile->frames, profile->room,
					     sizeof(*profile->frames));
		profile->stack = cli_resize(profile->stack, profile->room,
					    sizeof(struct profile_location *));
	}
	count = htally_site_frames(profile->recording, site, profile->frames,
				   count);
	if (stand_in)
		profile->frames[count++] =
			(struct htally_frame){ .function = stand_in };
	else if (site->overflow)
		profile->frames[count++] = overflow_frame;
	else if (site->cut && site->depth <= limit)
		profile->frames[count++] = cut_frame;
	else if (!count)
		profile->frames[count++] = empty_frame;
	return count;
}

size_t profile_stack(struct profile *profile, const struct htally_site *site,
		     const struct profile_location *const **out)
{
	const size_t count = read_frames(profile, site, SIZE_MAX);

	for (size_t i = 0; i < count; i++)
		profile->stack[i] = location_of(profile, &profile->frames[i]);
	*out = profile->stack;
	return count;
}

static size_t append(struct profile *profile, size_t used,
		     const struct symbol_chain *chain)
{
	if (used + chain->count > profile->flat_room) {
		profile->flat_room = 2 * (used + chain->count);
		profile->flat = cli_resize(profile->flat, profile->flat_room,
					   sizeof(struct symbol *));
	}
	for (size_t i = 0; i < chain->count; i++)
		profile->flat[used++] = &chain->items[i];
	return used;
}

size_t profile_symbols(struct profile *profile, const struct htally_site *site,
		       size_t depth, const struct symbol *const **out)
{
	const size_t wanted = depth ? depth : SIZE_MAX;
	const size_t count = read_frames(
		profile, site, htally_add_saturating(wanted, ALLOCATOR_FRAMES));
	size_t used = 0, skip = 0;

	/* Frames past the last wanted stay unnamed, and their files unread. */
	for (size_t i = 0; i < count && used - skip < wanted; i++) {
		used = append(profile, used,
			      location_of(profile, &profile->frames[i])->chain);
		while (depth && skip < used && profile->flat[skip]->allocator)
			skip++;
		if (depth && profile->frames[i].address &&
		    !strcmp(profile->flat[used - 1]->name, "main"))
			break;
	}
	if (skip == used)
		skip = 0;
	*out = profile->flat + skip;
	return MIN_OF(used - skip, wanted);
}

static bool is_allocator(const struct symbol_chain *chain)
{
	for (size_t i = 0; i < chain->count; i++)
		if (!chain->items[i].allocator)
			return false;
	return true;
}

static const char *module_name(const struct htally_recording *recording,
			       const char *path)
{
	const struct htally_module *other;

	for (size_t i = 0; (other = htally_recording_module(recording, i)); i++)
		if (!strcmp(basename(other->path), basename(path)) &&
		    strcmp(other->path, path) != 0)
			return path;
	return basename(path);
}

const char *profile_module(struct profile *profile,
			   const struct htally_site *site)
{
	const size_t count = read_frames(profile, site, ALLOCATOR_FRAMES + 1);
	const struct htally_frame *frame = profile->frames;
	const char *name = "";
	size_t skip = 0;

	while (skip < count &&
	       is_allocator(location_of(profile, &frame[skip])->chain))
		skip++;
	frame += skip < count ? skip : 0;
	if (frame->module)
		name = module_name(profile->recording, frame->module->path);
	/* Only marks, such as "[cut]", have no file at all. */
	else if (!frame->address)
		name = frame->file ? frame->file : frame->function;
	return symbols_intern(profile->symbols,
			      name && *name ? name : "[no module]");
}

const char *profile_view_name(enum htally_view view)
{
	static const char *const names[HTALLY_VIEWS] = {
		[HTALLY_VIEW_LIVE] = "live",
		[HTALLY_VIEW_ALLOCATED] = "allocated",
		[HTALLY_VIEW_PEAK] = "peak",
	};

	return names[view];
}
