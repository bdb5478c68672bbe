// SPDX-License-Identifier: MIT
#include "tools/profile/profile.h"

#include <inttypes.h>
#include <string.h>

#include "export/read/profile.h"
#include "tools/pack/member.h"
#include "tools/profile/allocators.h"
#include "tools/util/cli.h"

/* The search for a holder reads so many frames, and more if it must. */
#define FIRST_READ 32
/* How far above a frame an allocator's wrapper can be, and still own it. */
#define WRAPPER_REACH 12
/* How far up a stack a script's frame is looked for. */
#define SCRIPT_REACH 128
/* A package that is further than this from the program's code works for itself. */
#define PACKAGE_REACH 12

/* A place in a stack: a frame, and an item of that frame's chain. */
struct place {
	size_t frame;
	size_t item;
};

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

const struct symbol_chain *profile_chain(const struct profile *profile,
					 const struct htally_module *module,
					 uint64_t address)
{
	const struct pack_binary *packed =
		pack_binary_of(profile->recording, module);
	struct symbols *symbols = profile->symbols;

	if (packed)
		return pack_binary_at(packed, symbols, module->path, address);
	return symbols_at(symbols,
			  symbols_binary(symbols, module, profile->pid),
			  address);
}

struct symbol_segment profile_text(const struct profile *profile,
				   const struct htally_module *module)
{
	const struct pack_binary *packed =
		pack_binary_of(profile->recording, module);

	if (packed)
		return pack_binary_text(packed, profile->symbols);
	return binary_text(
		symbols_binary(profile->symbols, module, profile->pid));
}

const struct symbol_chain *profile_generated(const struct profile *profile,
					     uint64_t address)
{
	const struct pack_binary *packed =
		pack_binary_of(profile->recording, NULL);

	if (packed)
		return pack_binary_find(packed, profile->symbols, address);
	return symbols_generated(profile->symbols, profile->recording,
				 profile->pid, address);
}

static const struct symbol_chain *name_frame(struct profile *profile,
					     const struct htally_frame *frame)
{
	struct symbols *symbols = profile->symbols;
	const struct htally_module *module = frame->module;
	const struct symbol_chain *chain;
	char *name;

	if (frame->address && module)
		return profile_chain(profile, module,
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

/* @extra bytes follow it, for the caller's use. */
static struct profile_location *new_location(struct profile *profile,
					     struct map_words key, size_t extra)
{
	struct profile_location *location = map_add(
		&profile->known, MAP_KEY(key), sizeof(*location) + extra);

	profile->locations =
		cli_grow(profile->locations, profile->location_count,
			 sizeof(struct profile_location *));
	profile->locations[profile->location_count++] = location;
	location->id = profile->location_count;
	return location;
}

static __noinline const struct profile_location *
add_location(struct profile *profile, struct map_words key,
	     const struct htally_frame *frame)
{
	const struct symbol_chain *mapped =
		frame->address && !frame->module ?
			profile_generated(profile, frame->address - 1) :
			NULL;
	const struct symbol_chain *chain = mapped ?: name_frame(profile, frame);
	const struct htally_module *module =
		frame->address ? frame->module : NULL;
	struct profile_location *location =
		new_location(profile, key, chain->count);
	uint8_t *roles = (uint8_t *)(location + 1);

	for (size_t i = 0; i < chain->count; i++)
		roles[i] = frame_role(&chain->items[i],
				      module ? module->path : NULL);
	location->chain = chain;
	location->address = frame->address ? frame->address - 1 : 0;
	location->module = module;
	location->roles = roles;
	location->script =
		!frame->address || (mapped && !frame_is_stub(mapped->items));
	return location;
}

/* @whole, less the first @skip items of its chain. */
static const struct profile_location *
outer_part(struct profile *profile, const struct profile_location *whole,
	   size_t skip)
{
	const struct map_words key = { (uintptr_t)whole, skip, UINT64_MAX - 1 };
	const size_t count = whole->chain->count - skip;
	const size_t size = count * sizeof(struct symbol);
	struct profile_location *part = map_get(&profile->known, MAP_KEY(key));
	struct symbol_chain *chain;

	if (part)
		return part;
	part = new_location(profile, key, sizeof(*chain) + size);
	chain = (struct symbol_chain *)(void *)(part + 1);
	chain->count = count;
	memcpy(chain->items, whole->chain->items + skip, size);
	part->chain = chain;
	part->address = whole->address;
	part->module = whole->module;
	part->roles = whole->roles + skip;
	part->script = whole->script;
	return part;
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

static bool is_main(const struct profile_location *location)
{
	const struct symbol_chain *chain = location->chain;

	return location->address &&
	       !strcmp(chain->items[chain->count - 1].name, "main");
}

/* Asks for no module's names, so that its files may stay unread. */
static bool is_script(struct profile *profile, const struct htally_frame *frame)
{
	return !frame->address ||
	       (!frame->module && location_of(profile, frame)->script);
}

/* The place of the innermost frame of a script; SIZE_MAX if there is none. */
static size_t first_script(struct profile *profile,
			   const struct htally_site *site)
{
	const size_t count =
		MIN_OF(read_frames(profile, site, SCRIPT_REACH), site->depth);

	for (size_t i = 0; i < count; i++)
		if (is_script(profile, &profile->frames[i]))
			return i;
	return SIZE_MAX;
}

struct search {
	bool scripted;
	bool found;
	struct place holder;
	size_t package; /* the first script frame that is installed, or SIZE_MAX */
};

/* Returns true if further frames can't change the answer. */
static bool consider(struct search *search, struct place place,
		     enum frame_role role, bool script)
{
	if (role == ROLE_INSTALLED && search->scripted) {
		if (script && !search->found)
			search->package = MIN_OF(search->package, place.frame);
	} else if (role == ROLE_ALLOCATOR) {
		search->found = false;
		search->package = SIZE_MAX;
	} else if (role == ROLE_LIBRARY) {
		/* The holder is a callback, or a signal's handler. */
		return search->found;
	} else if (!search->found) {
		search->found = true;
		search->holder = place;
	}
	return false;
}

/*
 * Finds the program's first frame with no allocator above it, among @count that
 * have been read. Returns false if further frames could change the answer.
 */
static bool seek_holder(struct profile *profile, size_t count,
			struct search *search)
{
	for (size_t i = 0; i < count; i++) {
		const struct profile_location *location =
			location_of(profile, &profile->frames[i]);

		for (size_t item = 0; item < location->chain->count; item++)
			if (consider(search, (struct place){ i, item },
				     location->roles[item], location->script))
				return true;
		if (search->found &&
		    (is_main(location) ||
		     i >= search->holder.frame + WRAPPER_REACH))
			return true;
	}
	return false;
}

/*
 * Where a site's holder is. With none of the program's frames, it is a package,
 * or else the first of a script, or else the first of all.
 */
static struct place find_holder(struct profile *profile,
				const struct htally_site *site)
{
	const size_t script = first_script(profile, site);
	struct search search;

	for (size_t limit = FIRST_READ;; limit *= 4) {
		/* Not the mark: "[cut]" would merge all that it ends. */
		const size_t count =
			MIN_OF(read_frames(profile, site, limit), site->depth);

		search = (struct search){ .scripted = script != SIZE_MAX,
					  .package = SIZE_MAX };
		if (seek_holder(profile, count, &search) ||
		    site->depth <= limit)
			break;
	}
	if (search.package != SIZE_MAX &&
	    (!search.found ||
	     search.holder.frame > search.package + PACKAGE_REACH))
		return (struct place){ search.package, 0 };
	if (search.found)
		return search.holder;
	return (struct place){ search.scripted ? script : 0, 0 };
}

size_t profile_stack(struct profile *profile, const struct htally_site *site,
		     const struct profile_location *const **out)
{
	const struct place from = profile->trim ? find_holder(profile, site) :
						  (struct place){ 0 };
	const size_t count = read_frames(profile, site, SIZE_MAX);

	for (size_t i = from.frame; i < count; i++)
		profile->stack[i] = location_of(profile, &profile->frames[i]);
	if (from.item)
		profile->stack[from.frame] = outer_part(
			profile, profile->stack[from.frame], from.item);
	*out = profile->stack + from.frame;
	return count - from.frame;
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
	const struct place from = depth || profile->trim ?
					  find_holder(profile, site) :
					  (struct place){ 0 };
	const size_t script = depth ? first_script(profile, site) : SIZE_MAX;
	const size_t reach =
		from.frame + (script == SIZE_MAX ? 0 : SCRIPT_REACH);
	const size_t count = read_frames(profile, site,
					 htally_add_saturating(wanted, reach));
	size_t used = 0;

	/* Frames past the last wanted stay unnamed, and their files unread. */
	for (size_t i = from.frame; i < count; i++) {
		const struct profile_location *location =
			location_of(profile, &profile->frames[i]);

		/* A script's callers say more than the libraries between them. */
		if (i > MAX_OF(script, from.frame) &&
		    !is_script(profile, &profile->frames[i]) &&
		    location->roles[0] != ROLE_PROGRAM)
			continue;
		used = append(profile, used, location->chain);
		if (used - from.item >= wanted || (depth && is_main(location)))
			break;
	}
	*out = profile->flat + from.item;
	return MIN_OF(used - from.item, wanted);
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
	const struct place holder = find_holder(profile, site);
	const struct htally_frame *frame = &profile->frames[holder.frame];
	const char *name = "";

	if (frame->module)
		name = module_name(profile->recording, frame->module->path);
	else if (frame->address && is_script(profile, frame))
		name = location_of(profile, frame)->chain->items->file;
	/* Only marks, such as "[cut]", have no file at all. */
	else if (!frame->address)
		name = frame->file ? frame->file : frame->function;
	return symbols_intern(profile->symbols,
			      name && *name ? name : "[no module]");
}

const char *profile_view_name(enum htally_view view)
{
	static const char *const names[PROFILE_VIEWS] = {
		[HTALLY_VIEW_LIVE] = "live",
		[HTALLY_VIEW_ALLOCATED] = "allocated",
		[HTALLY_VIEW_PEAK] = "peak",
		[HTALLY_VIEW_SURVIVED] = "survived",
	};

	return names[view];
}
