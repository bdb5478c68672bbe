/* SPDX-License-Identifier: MIT */
/*
 * A recording's heap profile, with names. Stacks are named when asked for, one
 * at a time, so memory grows with the distinct addresses and not with depth.
 *
 * Every stack has a frame: a cut one ends in "[cut]", an overflow site's is
 * "[overflow]", and any other empty one is "[no stack]".
 */
#ifndef HTALLY_TOOLS_PROFILE_PROFILE_H
#define HTALLY_TOOLS_PROFILE_PROFILE_H

#include <heaptally/profile.h>

#include "tools/profile/symbols.h"
#include "tools/util/map.h"

/* One distinct frame of the recording. */
struct profile_location {
	const struct symbol_chain *chain;
	uint64_t id;			    /* from 1, in the order met */
	uint64_t address;		    /* within the call; or 0 */
	const struct htally_module *module; /* or NULL */
	const uint8_t
		*roles; /* an enum frame_role for each item of the chain */
	bool script; /* a host supplied it, or a perf map has it as a function */
};

struct profile {
	struct symbols *symbols;
	const struct htally_recording *recording;
	pid_t pid;
	bool trim; /* may be set: whole stacks start at their holder too */
	/* All that have been met, by id - 1. */
	const struct profile_location **locations;
	size_t location_count;

	/* The rest is private. */
	struct map known;
	struct htally_frame *frames;
	const struct profile_location **stack;
	size_t room;
	const struct symbol **flat;
	size_t flat_room;
};

/*
 * @recording was opened with HTALLY_LOAD_PROFILE. @pid is the host if it may be
 * alive, as struct target has it, or 0: it helps to find the binaries.
 */
void profile_init(struct profile *profile, struct symbols *symbols,
		  const struct htally_recording *recording, pid_t pid);
void profile_exit(struct profile *profile);

/* symbols_at() and binary_text() for one of its modules; a pack has its own. */
const struct symbol_chain *profile_chain(const struct profile *profile,
					 const struct htally_module *module,
					 uint64_t address);
struct symbol_segment profile_text(const struct profile *profile,
				   const struct htally_module *module);
/* Likewise symbols_generated(). */
const struct symbol_chain *profile_generated(const struct profile *profile,
					     uint64_t address);

/* A site's stack, innermost first. @out lasts until the next call of either. */
size_t profile_stack(struct profile *profile, const struct htally_site *site,
		     const struct profile_location *const **out);
/*
 * The same with inlined frames spelled out. With a @depth other than 0 it gives
 * at most that many, from its holder outward, and none past main().
 */
size_t profile_symbols(struct profile *profile, const struct htally_site *site,
		       size_t depth, const struct symbol *const **out);

/*
 * The module of a site's holder, from symbols_intern().
 * It is the file's name, so that two builds compare; or the path, if another
 * module has that name. A host's frame has its source file for a module.
 */
const char *profile_module(struct profile *profile,
			   const struct htally_site *site);

#define PROFILE_VIEWS (HTALLY_VIEW_SURVIVED + 1)

/* "live", "allocated", "peak" or "survived". */
const char *profile_view_name(enum htally_view view);

#endif
