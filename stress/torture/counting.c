// SPDX-License-Identifier: MIT
/* Counts, and the purposes and instances that come and go around them. */
#include "stress/torture/torture.h"

#include <errno.h>

#define BURST_MAX 20000

struct htally_space *space;
static struct htally_source *source;
static struct htally_purpose *purposes[COUNTERS];
/* Units that one thread allocated, for any to free. */
static uint64_t pools[COUNTERS];

static int add_purpose(uint32_t counter)
{
	const char name[] = { (char)('a' + counter), '\0' };
	struct htally_purpose *purpose;
	const int ret = htally_purpose_add(space, name, &purpose);

	if (!ret)
		expect(!exchange_seq(&purposes[counter], purpose),
		       "purpose %s was added twice", name);
	return ret;
}

void counting_start(void)
{
	must(htally_space_add(tally, "heap", 1, &space));
	must(htally_source_add(space, "pool", &source));
	must(add_purpose(COUNTER_PULSE));
	must(add_purpose(COUNTER_HOT));
}

struct htally_purpose *purpose_of(uint32_t counter)
{
	return load_acquire(&purposes[counter]);
}

void act_register(void)
{
	const int ret =
		add_purpose(COUNTER_LATE + below(COUNTERS - COUNTER_LATE));

	expect(!ret || ret == -EEXIST, "adding a purpose gave %d", ret);
	if (!ret)
		did(DEED_PURPOSE);
}

/* Makes @times calls. @side is FIGURE_ADDED or FIGURE_REMOVED. */
static void count(uint32_t counter, enum figure side, uint64_t units,
		  uint64_t times)
{
	const uint32_t figure = counter * FIGURES_PER_COUNTER + side;
	struct htally_purpose *purpose = purpose_of(counter);
	struct htally_local *local = purpose && one_in(2) ? &self->local : NULL;

	if (local && htally_local_owns(local))
		add_relaxed(&this_round->deeds[DEED_OWNED_COUNT], times);
	truth_begin(figure, units * times);
	truth_begin(figure + 1, times);
	for (uint64_t i = 0; i < times; i++) {
		if (local && side == FIGURE_ADDED)
			htally_local_alloc(local, purpose, units);
		else if (local)
			htally_local_free(local, purpose, units);
		else if (purpose && side == FIGURE_ADDED)
			htally_count_alloc(purpose, units);
		else if (purpose)
			htally_count_free(purpose, units);
		else if (side == FIGURE_ADDED)
			htally_count_source_map(source, units);
		else
			htally_count_source_unmap(source, units);
	}
	truth_done(figure, units * times);
	truth_done(figure + 1, times);
	add_relaxed(&this_round->deeds[DEED_COUNT], times);
}

void count_for_good(uint32_t counter, uint64_t units)
{
	count(counter, FIGURE_ADDED, units, 1);
}

void act_count(void)
{
	const uint32_t counter = below(COUNTERS);
	const uint64_t units = 1 + below(one_in(16) ? UINT32_MAX : 4096);

	if (counter == COUNTER_PULSE ||
	    (counter != COUNTER_SOURCE && !purpose_of(counter)))
		return;
	if (one_in(3)) {
		count(counter, FIGURE_REMOVED, exchange_seq(&pools[counter], 0),
		      1);
	} else {
		count(counter, FIGURE_ADDED, units, 1);
		add_release(&pools[counter], units);
	}
}

/* There are fewer rows than workers, so they keep changing hands. */
void act_local(void)
{
	htally_local_release(&self->local);
	if (htally_local_init(&self->local, tally))
		did(DEED_ROW_REFUSED);
}

void act_live(void)
{
	const int64_t live = htally_purpose_live(purpose_of(COUNTER_PULSE));

	expect(live >= 0 && live <= PULSE_MAX,
	       "one purpose was read as %" PRId64, live);
}

void act_pulse(void)
{
	for (uint64_t left = below(2 * PULSE_MAX / PULSE); left; left--) {
		count(COUNTER_PULSE, FIGURE_ADDED, PULSE, 1);
		count(COUNTER_PULSE, FIGURE_REMOVED, PULSE, 1);
	}
}

/* Nothing but counts, so that signals and other CPUs land in the middle of one. */
void act_burst(void)
{
	const uint64_t times = below(BURST_MAX);

	count(COUNTER_HOT, FIGURE_ADDED, 3, times);
	add_release(&pools[COUNTER_HOT], 3 * times);
}

static void use_guest(struct htally *guest)
{
	const uint64_t units = 1 + below(1000);
	struct htally_purpose *purpose = NULL;
	struct htally_space *pool = NULL;
	struct htally_row row = { 0 };

	must(htally_space_add(guest, "guest", 1, &pool));
	must(htally_purpose_add(pool, "visit", &purpose));
	if (!purpose)
		return;
	htally_count_alloc(purpose, units);
	must(!htally_sample(guest, NULL));
	must(htally_read_begin(guest));
	must(htally_snapshot_purpose(htally_read_latest(guest), purpose, &row));
	htally_read_end(guest);
	expect(row.added == units, "a guest counted %" PRIu64 " of %" PRIu64,
	       row.added, units);
}

/* A purpose lasts as long as its instance, so this is how one goes. */
void act_guest(void)
{
	struct htally_opts opts = HTALLY_OPTS_INIT;
	struct htally *guest = NULL;

	must(htally_opts_parse(&opts, "history=1,profile=off,unwind=off", NULL,
			       0));
	must(htally_new(&opts, &guest));
	if (guest)
		use_guest(guest);
	htally_destroy(guest);
	did(DEED_INSTANCE);
}
