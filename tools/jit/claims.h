/* SPDX-License-Identifier: MIT */
/*
 * Which of a map's entries hold each of a recording's addresses.
 *
 * A map may have millions of entries, and a recording needs few. So its addresses
 * are listed first, and only an entry that holds one is kept.
 *
 * A map has no times. Where a runtime has used an address for several functions,
 * nothing says which of them a sample saw, so its name is "one or another".
 */
#ifndef HTALLY_TOOLS_JIT_CLAIMS_H
#define HTALLY_TOOLS_JIT_CLAIMS_H

#include <heaptally/recording.h>

#include "tools/jit/dialects.h"
#include "tools/util/map.h"

/* Of an address by an entry. A real map has about one for each address. */
#define JIT_CLAIMS_MAX (1 << 22)

/* It starts zeroed. */
struct jit_claims {
	bool optimized; /* V8's optimizer made the program's code at one */
	/* These two are set by jit_claims_settle(). */
	bool unnamed; /* some address has no function */
	bool reused;  /* some has several */

	/* The rest is private. */
	struct jit_address *addresses; /* rising */
	size_t address_count;
	struct jit_claim *items; /* in the map's order */
	size_t count;
	struct map functions;
};

/* In this order. */
void jit_claims_start(struct jit_claims *claims,
		      const struct htally_recording *recording);
/* False if that would pass the limit. */
bool jit_claims_add(struct jit_claims *claims, uint64_t start, uint64_t end,
		    const char *text);
/* @v8 says whose the map is. */
void jit_claims_settle(struct jit_claims *claims, bool v8);
/* @address is within the call. NULL if it has no name. */
const struct jit_function *jit_claims_at(const struct jit_claims *claims,
					 uint64_t address);
void jit_claims_free(struct jit_claims *claims);

#endif
