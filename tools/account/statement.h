/* SPDX-License-Identifier: MIT */
/* An account with who made its mappings, in a form that outlasts the recording. */
#ifndef HTALLY_TOOLS_ACCOUNT_STATEMENT_H
#define HTALLY_TOOLS_ACCOUNT_STATEMENT_H

#include <stdio.h>

#include "export/format/json-writer.h"
#include "stats/mappings/sections.h"
#include "tools/account/account.h"
#include "tools/profile/profile.h"

#define MAKER_DEPTH 16
#define MAKER_BRIEF_DEPTH 3
/* A reading that is no older than this is of the same moment, to a reader. */
#define STATEMENT_FRESH_NS 50000000

/* The mappings of one kind that one stack made. */
struct maker {
	enum htally_mapping_kind kind;
	uint64_t resident; /* at the reading */
	uint64_t mapped;
	uint64_t count;
	/* From the holder outward. They last as the struct symbols does. */
	const struct symbol *stack[MAKER_DEPTH];
	size_t depth;
};

struct makers {
	struct maker *items; /* the most resident first */
	size_t count;
};

struct statement {
	bool read; /* or else only the makers are known, and not what is resident */
	struct account account; /* its pointers are not to be used */
	char allocator[HTALLY_ALLOCATOR_NAME_SIZE];
	/* "at the end", "now", or "at 2.5s, 1s before the end" */
	char when[48];
	const char *advice;
	char *limits; /* sentences on what it could not see; may be empty */
	uint32_t pid;
	uint64_t lost;
	struct makers makers;
	struct makers
		brief; /* the same, by only the frames that a line has room for */
};

/* @account is one of @target's, or NULL. The target's mappings are loaded. */
void statement_make(struct statement *statement, const struct account *account,
		    const struct target *target, struct profile *profile);
void statement_free(struct statement *statement);

enum account_part maker_part(const struct maker *maker);
/* "anonymous", "shared", "file" or "stack". */
const char *maker_kind_name(const struct maker *maker);
/* As people read it. One that holds what could not be split says so. */
const char *account_part_name(const struct account *account,
			      enum account_part part);

/* print.c */
void statement_print(FILE *file, const struct statement *statement, bool named);
/* As an object in the open array. */
void statement_json(struct htally_json *json,
		    const struct statement *statement);

#endif
