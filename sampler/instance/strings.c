// SPDX-License-Identifier: MIT
/* The names of types, functions and modules, as a part of an instance. */
#include "sampler/instance/instance.h"

/* They lie in the region if a later part has planned a section for them. */
static int set_up(struct htally *tally, const struct htally_opts *opts,
		  const struct htally_error *error)
{
	const int ret = htally_strings_init(
		&tally->strings, &tally->region, opts->string_space,
		&tally->stats.values[HTALLY_STAT_STRINGS_LOST]);

	return ret ? htally_fail_errno(error, ret, "can't map string-space") :
		     0;
}

static void tear_down(struct htally *tally)
{
	htally_strings_exit(&tally->strings);
}

__exported const struct htally_part htally_strings_part = {
	.set_up = set_up,
	.tear_down = tear_down,
};

uint32_t htally_type_n(struct htally *tally, const char *name, size_t length)
{
	if (!htally_region_writable(&tally->region) ||
	    !tally->strings.set.index)
		return 0;
	return htally_string_add(&tally->strings, name, length, 0);
}

uint32_t htally_type(struct htally *tally, const char *name)
{
	return htally_type_n(tally, name, SIZE_MAX);
}
