/* SPDX-License-Identifier: MIT */
/*
 * The parts of an instance beyond its counters, snapshots and ring. parts.c
 * lists them, and nothing else in the core knows how they start and end.
 *
 * An optional part is reached only by a weak reference, and is defined beside
 * a function that each of its users must call. So the linker takes it from the
 * archive only for a host that uses it. It is exported too, so that a program
 * and its libraries need not each link it. Its symbol ends in a checksum of
 * the headers, since another version's part would not fit this struct htally.
 */
#ifndef HTALLY_SAMPLER_INSTANCE_PARTS_H
#define HTALLY_SAMPLER_INSTANCE_PARTS_H

#include <heaptally/instance.h>

#include "config.h"
#include "lib/error.h"

/* Any hook may be NULL. Those that can fail say why in @error. */
struct htally_part {
	/* An earlier part that it uses. Naming it here links it. */
	const struct htally_part *needs;
	/* Plans its sections of the region, which is not mapped yet. */
	int (*plan)(struct htally *tally, const struct htally_opts *opts,
		    const struct htally_error *error);
	/* The region is mapped, and nothing has touched it. */
	int (*mapped)(struct htally *tally, const struct htally_opts *opts,
		      const struct htally_error *error);
	/* The region is mapped, and the core and earlier parts are set up. */
	int (*set_up)(struct htally *tally, const struct htally_opts *opts,
		      const struct htally_error *error);
	/*
	 * In a child. If the region is not writable, it is still the parent's.
	 */
	void (*fork_child)(struct htally *tally);
	/* Also after a set-up that failed, or never came. */
	void (*tear_down)(struct htally *tally);
};

#define HTALLY_OPTIONAL(name) name __asm__(#name "." HTALLY_LAYOUT_ID)
/* On the definition of an optional part. */
#define __exported __attribute__((visibility("protected")))

extern const struct htally_part htally_events_part, htally_log_part,
	htally_recording_part;
extern const struct htally_part HTALLY_OPTIONAL(htally_strings_part);
extern const struct htally_part HTALLY_OPTIONAL(htally_alloc_part);
/* It has no hooks: where it is linked, the one above plans its section. */
extern const struct htally_part HTALLY_OPTIONAL(htally_survivors_part);
extern const struct htally_part HTALLY_OPTIONAL(htally_census_part);
extern const struct htally_part HTALLY_OPTIONAL(htally_pins_part);
extern const struct htally_part HTALLY_OPTIONAL(htally_mappings_part);
extern const struct htally_part HTALLY_OPTIONAL(htally_room_part);

int htally_parts_plan(struct htally *tally, const struct htally_opts *opts,
		      const struct htally_error *error);
int htally_parts_mapped(struct htally *tally, const struct htally_opts *opts,
			const struct htally_error *error);
int htally_parts_set_up(struct htally *tally, const struct htally_opts *opts,
			const struct htally_error *error);
void htally_parts_fork_child(struct htally *tally);
void htally_parts_tear_down(struct htally *tally);

#endif
