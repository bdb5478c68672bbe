// SPDX-License-Identifier: MIT
/*
 * A limit is a node of the callback list, so it is added, run and removed as a
 * sample callback is. The poll reaches this file only through such a node, and
 * a host without limits doesn't link it.
 *
 * Its state is one word: its units while it is armed, and their negative once
 * it has fired. htally_limit_set() stores the word, and the token's holder only
 * flips the sign of what it read before it measured. So no change is lost, and
 * no new value is judged by an old measure.
 *
 * Counters are read while others count. A limit fires by a value that such a
 * race can only make too low, and is armed by one that it can only make too
 * high.
 */
#include <errno.h>
#include <heaptally/limit.h>

#include "lib/delay.h"
#include "lib/probe.h"
#include "sampler/instance/instance.h"

/* It is armed again once live is lower by more than this part of it. */
#define MARGIN 8
/* For when a race leaves it open whether the limit is reached. */
#define RETRIES 2

HTALLY_PROBE_SEMAPHORE(limit);

static struct htally *instance_of(const struct htally_entry *entry)
{
	return (void *)((char *)entry->owner - offsetof(struct htally, names));
}

/* A lower bound of live. It raises the peak, which so covers every crossing. */
static int64_t measure(const struct htally_stats *stats, uint32_t id,
		       int64_t units)
{
	for (uint32_t retries = RETRIES;; retries--) {
		const int64_t least = htally_stats_refresh(stats, id);

		if (least >= units || !retries ||
		    htally_stats_most(stats, id) < units)
			return least;
	}
}

static bool flip(struct htally_callback *node, int64_t state)
{
	htally_delay(HTALLY_DELAY_LIMIT);
	/*
	 * [limit-state] Pairs with htally_limit_set(). A plain store could undo
	 * a change that came since we read the state. arm64: CASAL.
	 */
	return cas_seq(&node->limit.state, &state, -state);
}

static void note_crossing(struct htally *tally, uint32_t id, int64_t units,
			  int64_t live)
{
	const struct htally_name *names = tally->names.table;
	const struct htally_name *name = &names[id];
	uint64_t *total = &tally->stats.values[HTALLY_STAT_LIMIT_CROSSINGS];
	const struct htally_event_body body = {
		.time_ns = htally_clock_now(&tally->clock),
		.live = live,
		.limit = units,
		.cycle = add_relaxed(total, 1) + 1,
		.kind = HTALLY_CROSSED_UPWARD,
		.space = id,
	};

	htally_stats_raise(&tally->stats, HTALLY_STAT_TIME_NS, body.time_ns);
	/* It can't be lost: only the token's holder writes to this ring. */
	htally_events_put(&tally->crossings, &body);
	HTALLY_PROBE(limit, live, units, (const char *)names[name->space].text,
		     name->space == id ? "total" : (const char *)name->text,
		     name->unit_bytes);
}

static void check(struct htally_callback *node, void *ctx)
{
	struct htally *tally = instance_of(node->limit.entry);
	const uint32_t id = node->limit.entry->counter.id;
	/*
	 * [limit-state] Pairs with htally_limit_set(). Without it a host could
	 * free memory and lower the limit, and we could see only the second.
	 * arm64: LDAR.
	 */
	const int64_t units = load_acquire(&node->limit.state);
	int64_t state = units, live;

	/* An earlier callback may have forked; see sample(). */
	if (!htally_region_writable(&tally->region))
		return;
	if (units > 0) {
		live = measure(&tally->stats, id, units);
		if (live < units || !flip(node, units))
			return;
		state = -units;
		note_crossing(tally, id, units, live);
		htally_delay(HTALLY_DELAY_CALLBACK);
		tally->token.running = node;
		node->limit.fn(live, ctx, node->arg);
		tally->token.running = NULL;
	}
	/* Also straight after a callback: what it freed may soon be taken again. */
	if (htally_region_writable(&tally->region) &&
	    htally_stats_most(&tally->stats, id) < -state + state / MARGIN)
		flip(node, state);
}

__cold int htally_limit_add(struct htally_purpose *purpose, int64_t units,
			    htally_limit_fn *fn, void *arg,
			    struct htally_limit **out)
{
	const struct htally_entry *entry = (const void *)purpose;
	const struct htally_callback model = {
		.check = check,
		.arg = arg,
		.limit = { .entry = entry, .fn = fn, .state = units },
	};
	struct htally *tally;
	int ret;

	if (!purpose || units <= 0 || !fn)
		return -EINVAL;
	tally = instance_of(entry);
	ret = htally_callbacks_add(&tally->callbacks, &model, out);
	if (!ret && !tally->region.off)
		htally_schedule_poke(&tally->schedule);
	return ret;
}

int htally_space_limit_add(struct htally_space *space, int64_t units,
			   htally_limit_fn *fn, void *arg,
			   struct htally_limit **out)
{
	return htally_limit_add((struct htally_purpose *)space, units, fn, arg,
				out);
}

int htally_limit_set(struct htally_limit *limit, int64_t units)
{
	struct htally_callback *node = (void *)limit;

	if (!limit || units <= 0)
		return -EINVAL;
	/*
	 * [limit-state] Pairs with check(), which must see our earlier frees.
	 * arm64: STLR.
	 */
	store_release(&node->limit.state, units);
	return 0;
}

void htally_limit_remove(struct htally_limit *limit)
{
	htally_callback_remove((void *)limit);
}
