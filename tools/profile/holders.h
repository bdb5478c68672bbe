/* SPDX-License-Identifier: MIT */
/*
 * Who holds the memory: sites added up by stack, module, purpose, type or label.
 *
 *	struct symbols *symbols = symbols_new();	(keep it across reloads)
 *	struct holders_query query = { .by = HOLDERS_BY_LINE, .depth = 3 };
 *
 *	profile_init(&profile, symbols, target.recording, target.pid);
 *	holders_find(&holders, &profile, &query);
 *	holders_print(stderr, &holders, 5);	(or read holders.items)
 *	symbols_warn(symbols);
 *	holders_free(&holders);
 *	profile_exit(&profile);
 */
#ifndef HTALLY_TOOLS_PROFILE_HOLDERS_H
#define HTALLY_TOOLS_PROFILE_HOLDERS_H

#include <stdio.h>

#include "tools/profile/heap.h"
#include "tools/profile/profile.h"

/* What keeps two sites apart. */
#define HOLDERS_BY_FUNCTION 0x1u /* the names in their stacks */
#define HOLDERS_BY_LINE 0x2u	 /* those, and the files and lines */
#define HOLDERS_BY_PURPOSE 0x4u
#define HOLDERS_BY_TYPE 0x8u
#define HOLDERS_BY_LABEL 0x10u
#define HOLDERS_BY_MODULE 0x20u	 /* see profile_module() */
#define HOLDERS_BY_PROCESS 0x40u /* see holders_merge() */
#define HOLDERS_BY_STACK (HOLDERS_BY_FUNCTION | HOLDERS_BY_LINE)

#define NO_LABEL "[no label]"

struct holders_query {
	struct heap_query heap;
	uint32_t by;
	size_t depth;	 /* as for profile_symbols(); 0 for whole stacks */
	bool by_objects; /* rank by those, and not by bytes */
};

struct holder {
	double bytes;
	double objects;
	double low, high; /* the 95% interval of bytes */
	bool biased;	  /* so that is not to be shown */
	double weight; /* what one of its samples stands for, less its size */
	double object_variance;
	/* From symbols_intern(): "" for none, and NULL if its sites differ. */
	const char *space;
	const char *purpose;
	const char *type;
	/* Likewise, but NULL unless the query was by them. */
	const char *label;
	const char *module;
	const struct htally_site *site; /* its first */
	bool made_up;			/* as site_is_made_up() says of that */
	/* One that was merged has these instead of a site. */
	const struct symbol **stack;
	size_t depth;
	const char *process; /* the first that has it, from symbols_intern() */
	size_t processes;
	double most; /* that one of them has */
	/* The same for the same holder, in profiles that share their symbols. */
	uint64_t key;
	/* In the allocated view: the objects that samples stand for, by lifetime. */
	double followed;
	double lifetimes[HTALLY_LIFETIME_CLASSES];
};

struct holders {
	struct profile *profile;
	struct holders_query query; /* with the view that it gave */
	struct heap heap;
	struct holder *items; /* the largest first; none is empty */
	size_t count;
	struct holder total; /* has no names or site */
};

void holders_find(struct holders *holders, struct profile *profile,
		  const struct holders_query *query);
void holders_sort(struct holders *holders);
/* The bytes that have no sample, and may be any holder's. */
double holders_missed(const struct holders *holders);
void holders_free(struct holders *holders);
/* Sets to NULL those of its purpose and type that @other does not share. */
void holder_keep_shared_names(struct holder *holder,
			      const struct holder *other);

/* The holders from @first on, as one. It has no names or site. */
struct holder holders_rest(const struct holders *holders, size_t first);

/* As profile_symbols(). There are none unless the query was by stack. */
size_t holders_stack(const struct holders *holders, const struct holder *holder,
		     const struct symbol *const **out);

/* A table of the first @limit, or all if 0, then the rest and the total. */
void holders_print(FILE *file, const struct holders *holders, size_t limit);
/* "<10us" to ">=10s". */
const char *holders_lifetime_name(size_t lifetime_class);

#endif
