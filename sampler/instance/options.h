/* SPDX-License-Identifier: MIT */
/* Options: one table gives each key its field, range and default. */
#ifndef HTALLY_SAMPLER_INSTANCE_OPTIONS_H
#define HTALLY_SAMPLER_INSTANCE_OPTIONS_H

#include <heaptally/instance.h>

#include "lib/error.h"

enum htally_option_type {
	OPTION_COUNT,
	OPTION_SIZE,
	OPTION_PERCENT,
	OPTION_TIME,
	OPTION_MPL_TIME,
	OPTION_WORD,
	OPTION_STRING
};

struct htally_option_word {
	char text[16]; /* "" ends a list */
	uint64_t value;
};

struct htally_option {
	const char *key;
	size_t offset;
	size_t size;
	enum htally_option_type type;
	uint64_t fallback;
	uint64_t max;				/* numbers run from 1 to this */
	const struct htally_option_word *words; /* values that have a name */
};

static inline char *htally_option_field(struct htally_opts *opts,
					const struct htally_option *option)
{
	return (char *)opts + option->offset;
}

/* NULL if there is no such key. */
const struct htally_option *htally_option_find(const char *key);
void htally_option_put(struct htally_opts *opts,
		       const struct htally_option *option, uint64_t value);
/* Says why @value is not one that @option takes, and returns that error. */
int htally_option_refuse(const struct htally_option *option, uint64_t value,
			 const struct htally_error *error);

/* Fails unless @given started as HTALLY_OPTS_INIT. */
int htally_opts_check_size(const struct htally_opts *given,
			   const struct htally_error *error);
/* Checks @given, which may be NULL or of another size, and adds defaults. */
int htally_opts_resolve(const struct htally_opts *given,
			struct htally_opts *out,
			const struct htally_error *error);

#endif
