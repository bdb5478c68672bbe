// SPDX-License-Identifier: MIT
/* Fires each USDT probe with known values, for probes.sh. */
#include "tests/lib/fixture.h"

static void on_limit(int64_t live, void *ctx, void *arg)
{
	(void)live;
	(void)ctx;
	(void)arg;
}

int main(void)
{
	struct fake_clock clock = { 0 };
	struct htally *tally =
		fixture_new(&clock, "outline-bytes=all,budget=off");
	struct htally_space *space = fixture_space(tally, "nursery", 4096);
	const struct htally_allocation large = {
		.address = (void *)0x7000,
		.size = 123456,
		.purpose = fixture_purpose(space, "objects"),
		.type = htally_type(tally, "Vector"),
	};
	struct htally_thread thread;

	htally_count_map(space, 100);
	htally_count_alloc(large.purpose, 60);
	htally_gc_reserved(tally, 60, 100);
	fake_clock_advance(&clock, 1998 * MSEC);
	htally_gc_request(tally, space, "heap full", 110, 100);
	fake_clock_advance(&clock, 2 * MSEC);
	htally_gc_start(tally, NULL, 120, 101);
	fake_clock_advance(&clock, 5 * MSEC);
	/* Past 32 bits, to show an argument of the wrong width. */
	htally_gc_end(tally, NULL, 30, UINT64_C(5000000000));
	htally_limit_add(large.purpose, 50, on_limit, NULL, NULL);
	htally_space_limit_add(space, 99, on_limit, NULL, NULL);
	htally_sample(tally, NULL);

	htally_thread_init_bare(&thread, tally);
	htally_outline_note(&thread, &large);
	htally_destroy(tally);
	return 0;
}
