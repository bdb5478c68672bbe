/* SPDX-License-Identifier: MIT */
/*
 * A collected heap's live samples include garbage. Where the host has marked what
 * survived, that is the view that tools show unless told otherwise.
 */
#ifndef HTALLY_TOOLS_PROFILE_GARBAGE_H
#define HTALLY_TOOLS_PROFILE_GARBAGE_H

#include "tools/profile/heap.h"
#include "tools/target/target.h"

/* The default. heap_view() makes it the live view where there is no mark. */
#define VIEW_HELD HTALLY_VIEW_SURVIVED

/* Whether the host has marked survivors, or has said that it will. */
bool has_garbage(const struct htally_recording *recording);
/* Returns 0 unless @view is that of survivors and @target has none. Else 1. */
int survivors_required(const struct target *target, enum htally_view view);

/* Beside the survivors in @heap: bytes too new for a collection to have judged. */
double garbage_unjudged(const struct htally_recording *recording,
			const struct heap_query *query,
			const struct heap *heap);

struct garbage_words {
	char text[256];
};

/*
 * Sentences on what @heap, which @query gave, has of garbage. The last has no
 * stop. "" if the recording has none.
 */
struct garbage_words garbage_words(const struct htally_recording *recording,
				   const struct heap_query *query,
				   const struct heap *heap);
/* The same, for a heap that has not been read. */
struct garbage_words garbage_words_for(const struct htally_recording *recording,
				       const struct heap_query *query);

#endif
