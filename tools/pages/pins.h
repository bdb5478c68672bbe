/* SPDX-License-Identifier: MIT */
/*
 * A recording's watched windows, as a census of the whole heap. It is analysed
 * twice: with holding functions for types, and with their stacks.
 */
#ifndef HTALLY_TOOLS_PAGES_PINS_H
#define HTALLY_TOOLS_PAGES_PINS_H

#include "export/read/pins.h"
#include "tools/account/account.h"
#include "tools/pages/analysis.h"
#include "tools/profile/profile.h"

#define PINS_LOAD (HTALLY_LOAD_CENSUS | HTALLY_LOAD_PROFILE)

struct pin_stack {
	const struct symbol *
		*frames; /* from the holder outward; at least one */
	size_t depth;
	enum htally_pin_stack kind;
	uint32_t function; /* the id of its type among the functions */
};

struct pin_function {
	const char *name;
	bool known; /* else its name only says why the holder is not */
	/* Types of pins.by_stack, the most blame first. */
	const struct page_type **stacks;
	size_t stack_count;
};

struct pins {
	const struct htally_loaded_pins *loaded;
	struct analysis by_function;
	struct analysis by_stack;
	struct page_source source; /* of the functions */
	/* Both by the id of a type. */
	struct pin_function *functions;
	size_t function_count;
	struct pin_stack *stacks;
	size_t stack_count;
	const struct page_type *
		*worst; /* all functions, the most blame first */

	uint64_t windows;  /* watched, and with a resident page */
	double counted;	   /* live by the exact counters; INFINITY if unknown */
	double lowered_to; /* an RSS that the windows clearly exceeded; or 0 */
	bool has_account;
	struct account account;
	/* Sentences on what was not seen. */
	char **doubts;
	size_t doubt_count;
};

/* Whether a target, loaded with PINS_LOAD, has them and no full census. */
bool pins_stand_in(const struct target *target);
/* @fn, unless NULL, gets each page that was seen, with functions for types. */
void pins_read(struct pins *pins, const struct target *target,
	       struct profile *profile, page_fn *fn, void *arg);
void pins_free(struct pins *pins);

bool pins_are_too_few(const struct pins *pins);
/* Whether every window is watched, so that no figure is an estimate. */
static inline bool pins_are_whole(const struct pins *pins)
{
	return pins->loaded->one_in == 1;
}

/* As "make (a.c:3) < main (a.c:9)". The caller frees it. */
char *pin_stack_text(const struct pin_stack *stack);

/* The rest is for the files that make a struct pins. */

/* Gives the index of a site's stack, which it adds if that is new. */
struct pin_namer {
	struct pins *pins;
	struct profile *profile;
	uint32_t *by_site; /* an index + 1, or 0 */
	struct map stack_ids;
	struct map function_ids;
};

void pin_namer_init(struct pin_namer *namer, struct pins *pins,
		    struct profile *profile);
uint32_t pin_namer_stack(struct pin_namer *namer, uint32_t site);
void pin_namer_exit(struct pin_namer *namer);

void pins_find_doubts(struct pins *pins, const struct target *target);

#endif
