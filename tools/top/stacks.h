/* SPDX-License-Identifier: MIT */
/* The stacks that hold most, by name, and what they held at the baseline. */
#ifndef HTALLY_TOOLS_TOP_STACKS_H
#define HTALLY_TOOLS_TOP_STACKS_H

#include <heaptally/profile.h>

#include "tools/profile/notes.h"
#include "tools/target/target.h"

/* Stacks that share their first frames are one. More would split recursion. */
#define STACK_DEPTH_DEFAULT 4
#define STACK_DEPTH_MAX 32

/* It outlasts its recording. */
struct stack {
	uint64_t key; /* the same in each reading, and in another run */
	double bytes;
	double margin;	    /* to the far end of the 95% interval */
	double change;	    /* NAN with no baseline */
	double sure_change; /* the part of it that is beyond sampling noise */
	bool biased;	    /* so neither of those is to be shown */
	bool made_up;	    /* like [not sampled]: it stands for no code */
	const char *space;
	const char *purpose;
	size_t depth;
	const struct symbol *frames[STACK_DEPTH_MAX]; /* innermost first */
};

/* It starts zeroed, but for its depth and its symbols, which it then owns. */
struct stacks {
	struct stack *items;
	size_t count;
	double total;
	struct profile_words coverage;
	bool available;		/* the host has a profile */
	enum htally_view view;	/* as chosen */
	enum htally_view shown; /* with no survivors, those are the live view */
	size_t depth;
	bool raw; /* plain estimates; it applies from the next choice */

	struct symbols *symbols;
	const struct htally_recording *base; /* or NULL */
	struct profile base_profile;
	struct holders base_holders; /* both are made when needed */
};

void stacks_read(struct stacks *stacks, const struct target *target);
/* These apply from the next reading. @base must last until it is replaced. */
void stacks_baseline(struct stacks *stacks,
		     const struct htally_recording *base);
void stacks_choose(struct stacks *stacks, enum htally_view view, size_t depth);
/* The view after the one that is shown, among those that the host has. */
enum htally_view stacks_next_view(const struct stacks *stacks);
/* The index of the first that agrees with @stack as far as both go; or -1. */
long stacks_find(const struct stacks *stacks, const struct stack *stack);
/* By change, those that may not have changed come last either way. */
void stacks_sort(struct stacks *stacks, bool by_change, bool reversed);
/* Says on standard error why some frames have no name. */
void stacks_warn(struct stacks *stacks);
void stacks_free(struct stacks *stacks);

#endif
