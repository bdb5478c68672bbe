// SPDX-License-Identifier: MIT
#include "tests/sampler/instance/plugin.h"

#include <heaptally/heaptally.h>

static struct htally *tally;
static struct htally_purpose *purpose;

static int start(const char *options)
{
	struct htally_opts opts = HTALLY_OPTS_INIT;
	struct htally_space *space;

	return htally_opts_parse(&opts, options, NULL, 0) ||
	       htally_new(&opts, &tally) ||
	       htally_space_add(tally, "heap", 1, &space) ||
	       htally_purpose_add(space, "objects", &purpose);
}

static void count(void)
{
	htally_sample(tally, NULL);
	htally_count_alloc(purpose, 1);
}

static int64_t read_latest(void)
{
	struct htally_row row = { .live = -1 };

	if (htally_read_begin(tally))
		return -1;
	htally_snapshot_purpose(htally_read_latest(tally), purpose, &row);
	htally_read_end(tally);
	return row.live;
}

static void stop(void)
{
	htally_destroy(tally);
}

const struct plugin plugin = { start, count, read_latest, stop };
