// SPDX-License-Identifier: MIT
/* A host with options, counters, callbacks and polls, which prints as text. */
#include <heaptally/heaptally.h>

static struct htally_purpose *objects;
static struct htally_gauge *samples;

static void collect(void *ctx, void *arg)
{
	(void)ctx;
	htally_gauge_set(samples, ++*(int64_t *)arg);
}

static void print(const struct htally_snapshot *snap, void *ctx, void *arg)
{
	struct htally_row row;

	(void)ctx;
	(void)arg;
	if (!htally_snapshot_purpose(snap, objects, &row) && row.live)
		htally_snapshot_write(snap, HTALLY_FORMAT_TEXT, 1);
}

int main(int argc, char **argv)
{
	static struct htally_opts opts = HTALLY_OPTS_INIT;
	struct htally_countdown countdown = { 0 };
	struct htally_callback *callback;
	struct htally_space *blocks;
	struct htally *tally;
	int64_t taken = 0;

	if (htally_opts_parse(&opts, argc > 1 ? argv[1] : NULL, NULL, 0) ||
	    htally_new(&opts, &tally) ||
	    htally_space_add(tally, "blocks", 4096, &blocks) ||
	    htally_purpose_add(blocks, "objects", &objects) ||
	    htally_gauge_add(tally, "samples", &samples) ||
	    htally_collect_add(tally, collect, &taken, NULL) ||
	    htally_callback_add(tally, 0, print, NULL, &callback))
		return 1;
	htally_count_map(blocks, 100);
	htally_count_alloc(objects, 60);
	htally_count_free(objects, 20);
	htally_poll(tally, NULL);
	htally_safepoint(tally, &countdown, NULL);
	htally_sample(tally, NULL);
	htally_callback_remove(callback);
	htally_destroy(tally);
	return 0;
}
