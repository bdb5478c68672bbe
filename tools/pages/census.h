/* SPDX-License-Identifier: MIT */
/* Getting a census out of a TARGET. */
#ifndef HTALLY_TOOLS_PAGES_CENSUS_H
#define HTALLY_TOOLS_PAGES_CENSUS_H

#include "tools/pages/source.h"
#include "tools/target/target.h"

/* A word of the command line: a page profile, or else a TARGET. */
struct pages_input {
	const char *name;
	int fd; /* of the page profile; -1 for a TARGET */
};

/* Returns 0, or EXIT_FAILURE once it has said why. */
int pages_input_open(struct pages_input *input, const char *word);
void pages_input_close(const struct pages_input *input);

/* The value of --page-size. Exits on a bad one. */
uint64_t pages_size_option(const char *text);

/* The target of each must have been loaded with HTALLY_LOAD_CENSUS. */

/* Has the host take one, and loads it. Returns 0, or says why not and 1. */
int census_request(struct target *target, uint64_t timeout_ns);
/* The latest; or says why there is none, and returns NULL. */
const struct htally_census *census_latest(const struct target *target);
/* Says on standard error when the latest was taken, and if the host is gone. */
void census_note_age(const struct target *target);
/* Says on standard error what a census left out. */
void census_note_gaps(const struct page_source *source);

#endif
