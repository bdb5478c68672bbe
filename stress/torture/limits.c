// SPDX-License-Identifier: MIT
/* Limits that must never fire, must fire once, or come, change and go. */
#include "stress/torture/torture.h"

#define BALLAST INT64_C(1000)

/* Plain words, so that ThreadSanitizer checks the order that the API gives. */
struct passing {
	struct htally_limit *handle;
	bool welcome;
};

static struct passing passing[WORKERS];
static struct htally_limit *restless;
/* The token guards these. */
static bool purpose_fired, space_fired;

/* False in a child, whose counts are no part of the truth. */
static bool enter_limit(void *ctx)
{
	if (in_child)
		return false;
	enter_callback(ctx);
	add_relaxed(&this_round->crossings, 1);
	did(DEED_CROSSING);
	return true;
}

static void never(int64_t live, void *ctx, void *arg)
{
	(void)ctx;
	(void)arg;
	expect(in_child, "a limit fired falsely, at %" PRId64, live);
}

/* The ballast is never freed, so its limit is never armed again. */
static void only_once(int64_t live, void *ctx, void *arg)
{
	bool *fired = arg;

	if (!enter_limit(ctx))
		return;
	expect(live >= BALLAST && !*fired, "a limit was armed falsely");
	*fired = true;
	leave_callback();
}

static void on_passing(int64_t live, void *ctx, void *arg)
{
	const struct passing *limit = arg;

	if (!enter_limit(ctx))
		return;
	if (one_in(2))
		must(htally_limit_set(limit->handle, live + below(2)));
	if (one_in(4))
		dawdle();
	expect(limit->welcome, "a limit fired after its removal");
	leave_callback();
}

static void on_restless(int64_t live, void *ctx, void *arg)
{
	(void)live;
	(void)arg;
	if (!enter_limit(ctx))
		return;
	if (!self->in_handler && one_in(256))
		act_fork();
	leave_callback();
}

void limits_start(void)
{
	struct htally_purpose *hot = purpose_of(COUNTER_HOT);

	count_for_good(COUNTER_HOT, BALLAST);
	count_for_good(COUNTER_SOURCE, BALLAST);
	must(htally_limit_add(purpose_of(COUNTER_PULSE), PULSE_MAX + 1, never,
			      NULL, NULL));
	must(htally_limit_add(hot, BALLAST, only_once, &purpose_fired, NULL));
	must(htally_space_limit_add(space, BALLAST, only_once, &space_fired,
				    NULL));
	must(htally_limit_add(hot, 1, on_restless, NULL, &restless));
}

void act_limit_set(void)
{
	must(htally_limit_set(restless, 1 + below(100 * BALLAST)));
}

void act_limits(void)
{
	struct passing *limit = &passing[self->seat];

	if (limit->welcome) {
		htally_limit_remove(limit->handle);
		limit->welcome = false;
		did(DEED_LIMIT_REMOVED);
	} else {
		limit->welcome = true;
		must(htally_space_limit_add(space, 1 + below(2 * BALLAST),
					    on_passing, limit, &limit->handle));
	}
}

void check_crossings(const struct htally_recording *recording, bool settled)
{
	const uint64_t total = stat_of(recording, HTALLY_STAT_LIMIT_CROSSINGS);
	const struct htally_crossing *crossing;
	uint64_t last = 0;

	for (size_t i = 0; (crossing = htally_recording_crossing(recording, i));
	     i++) {
		expect(crossing->number > last && crossing->number <= total,
		       "outside reader: a crossing is out of place");
		last = crossing->number;
	}
	expect(!settled || (total == this_round->crossings && last == total),
	       "%" PRIu64 " crossings are counted, but %" PRIu64
	       " limits fired",
	       total, this_round->crossings);
}
