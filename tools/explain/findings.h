/* SPDX-License-Identifier: MIT */
/* What a recording shows, in words. explain, run, top and the report share it. */
#ifndef HTALLY_TOOLS_EXPLAIN_FINDINGS_H
#define HTALLY_TOOLS_EXPLAIN_FINDINGS_H

#include <stdio.h>

#include "export/format/json-writer.h"
#include "tools/account/statement.h"
#include "tools/pages/analysis.h"
#include "tools/profile/symbols.h"
#include "tools/target/target.h"

#define FINDINGS_LOAD                                                          \
	(HTALLY_LOAD_HISTORY | HTALLY_LOAD_PROFILE | HTALLY_LOAD_CENSUS)

struct member;
struct sizes;
struct tree;

/* The most important first. */
enum rank {
	RANK_ALARM,   /* it died, or its counts can't be trusted */
	RANK_LEADING, /* a likely cause of most of the trouble */
	RANK_CAUSE,
	RANK_FACT,
	RANK_DETAIL,
	RANK_ASIDE,
};

struct finding {
	const char *kind;
	enum rank rank;
	char *text; /* it holds users' names, which may be any bytes */
	double bytes;
	char *holder;  /* the function or type that is blamed; or NULL */
	char *target;  /* set only among several */
	char *process; /* in a tree: the member's name */
	bool once; /* it has only text, which other targets need not repeat */
};

/* It starts zeroed. */
struct findings {
	struct finding *items; /* the most important first */
	size_t count;
	/* Of each process that has one: its latest, and any other that is cited. */
	struct statement *accounts;
	size_t account_count;
	bool refuted; /* the live figures are false, so holders would mislead */
	bool cut_short; /* the host was killed, so its last heap matters */
	/* If a collected heap had lost most of its survivors: when they were most. */
	uint64_t fullest_ns;
	bool about_the_end; /* what is wrong is not the peak */
};

/* Adds those of @target, which was loaded with FINDINGS_LOAD. */
void findings_read(struct findings *findings, const struct target *target,
		   struct symbols *symbols);
/* Adds those of several processes. Returns the one that matters, or NULL. */
const struct member *findings_of_tree(struct findings *findings,
				      struct tree *tree,
				      const struct sizes *sizes,
				      struct symbols *symbols);
/* Adds only those on what a preload could not count. True if counts are stale. */
bool findings_of_gaps(struct findings *findings,
		      const struct htally_recording *recording);
/* Adds those of a page profile. Its analysis is finished. */
void findings_of_pages(struct findings *findings,
		       const struct analysis *analysis,
		       const struct page_source *source, double heap_bytes);
/* Moves all of @from to @to, as being about @target. */
void findings_merge(struct findings *to, struct findings *from,
		    const char *target);
/* Moves only the accounts. */
void findings_take_accounts(struct findings *to, struct findings *from);
void findings_free(struct findings *findings);

/* Wrapped and made safe for a terminal; each line starts with @indent. */
void findings_print(FILE *file, const struct findings *findings,
		    const char *indent);
/* Its accounts; with @named, each under its process id. */
void findings_print_accounts(FILE *file, const struct findings *findings,
			     bool named);
/* Adds the member "findings", and "accounts" if there are any, to the open object. */
void findings_json(struct htally_json *json, const struct findings *findings);

#endif
