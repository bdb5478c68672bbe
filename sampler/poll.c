// SPDX-License-Identifier: MIT
/*
 * The periodic sampler. There is no timer: a host calls htally_poll() on a slow
 * path, and that compares the clock with one word, the earliest deadline. If a
 * sample is due, the thread tries once for the token. The winner makes one
 * pass:
 *
 *   limits -> collect callbacks, limits -> sum -> publish -> callbacks
 *
 * The losers go on at once. Only the token's holder touches the deadlines.
 * Other threads leave their changes in struct htally_schedule, and set the word
 * to 0 so that the next poll takes the token and applies them.
 *
 * While there are limits, the deadline is never over CHECK_WITHIN_NS away. The
 * coarse clock may lag by as much, and waiting for such a deadline would
 * have most polls read the precise one. But a check may come early. So the
 * first poll that finds the deadline near makes it, and the others stay cheap.
 */
#include <errno.h>

#include "lib/delay.h"
#include "lib/probe.h"
#include "sampler/instance/control.h"
#include "sampler/instance/instance.h"

/* 10 ms are promised, and the coarse clock may be later than we allow for. */
#define CHECK_WITHIN_NS 8000000
/* For a clock so coarse that the deadline always seems near. */
#define CHECK_GAP_NS 2000000

void htally_schedule_poke(struct htally_schedule *schedule)
{
	/*
	 * [schedule] Pairs with set_due(). If that overwrites our 0, it then
	 * sees the flag and stores 0 itself. In another order both could be
	 * missed, and the change would wait for the old deadline, which may
	 * never come. arm64: STLR.
	 */
	store_seq(&schedule->changed, true);
	store_seq(&schedule->due, 0);
}

static void set_due(struct htally *tally)
{
	struct htally_schedule *schedule = &tally->schedule;
	uint64_t own = htally_callbacks_deadline(&tally->callbacks);

	if (schedule->check_from)
		own = MIN_OF(own, schedule->check_from - CHECK_GAP_NS +
					  CHECK_WITHIN_NS);
	htally_delay(HTALLY_DELAY_DEADLINE);
	/*
	 * [schedule] Pairs with htally_schedule_poke(). The flag is read after
	 * the store, or we could overwrite a poke's 0 without noticing.
	 * arm64: STLR, LDAR.
	 */
	store_seq(&schedule->due, MIN_OF(own, schedule->period.deadline));
	if (load_seq(&schedule->changed))
		store_seq(&schedule->due, 0);
}

static void take_changes(struct htally_schedule *schedule)
{
	uint64_t interval;

	/*
	 * [schedule] Pairs with htally_schedule_poke(). Without it we could
	 * clear the flag and yet miss the change that it announces.
	 * arm64: SWPAL.
	 */
	if (!exchange_seq(&schedule->changed, false))
		return;
	/*
	 * [new-interval] Pairs with htally_set_interval(), or the start read
	 * below could be an old one. arm64: SWPAL.
	 */
	interval = exchange_seq(&schedule->new_interval, 0);
	if (!interval)
		return;
	schedule->first_interval = HTALLY_OFF;
	htally_period_start(&schedule->period, interval,
			    load_relaxed(&schedule->new_start));
}

/* For callbacks with their own interval, and when the ring has no free slot. */
static const struct htally_snapshot *take_unpublished(struct htally *tally,
						      uint64_t now)
{
	htally_stats_take(&tally->stats, &tally->scratch,
			  htally_names_count(&tally->names), now);
	htally_stats_keep_highs(&tally->stats, &tally->scratch);
	return &tally->scratch;
}

static const struct htally_snapshot *take_published(struct htally *tally,
						    uint64_t now)
{
	struct htally_slot *slot = htally_ring_claim(&tally->ring);

	htally_stats_add(&tally->stats, HTALLY_STAT_SAMPLE, 1);
	if (!slot) {
		htally_stats_add(&tally->stats, HTALLY_STAT_DROPPED, 1);
		return take_unpublished(tally, now);
	}
	htally_delay(HTALLY_DELAY_RING_CLAIMED);
	htally_stats_take(&tally->stats, &slot->snap,
			  htally_names_count(&tally->names), now);
	htally_stats_close_highs(&tally->stats, &slot->snap);
	htally_timeline_feed(&tally->timeline,
			     htally_ring_next_displaced(&tally->ring));
	htally_ring_publish(&tally->ring, slot);
	return &slot->snap;
}

HTALLY_PROBE_SEMAPHORE(sample);

static uint64_t bytes_of(const struct htally_snapshot *snap, uint32_t kind)
{
	uint64_t bytes = 0;

	for (uint32_t id = 0; id < snap->count; id++)
		if (snap->names[id].kind == kind &&
		    !htally_snapshot_nested(snap, id))
			bytes += (uint64_t)htally_snapshot_live(snap, id) *
				 snap->names[id].unit_bytes;
	return bytes;
}

static void fire_probe(const struct htally_snapshot *snap)
{
	if (HTALLY_PROBE_ENABLED(sample))
		HTALLY_PROBE(sample, snap->data->stats[HTALLY_STAT_SAMPLE],
			     snap->data->stats[HTALLY_STAT_TIME_NS],
			     (int64_t)bytes_of(snap, HTALLY_ROW_PURPOSE),
			     (int64_t)bytes_of(snap, HTALLY_ROW_MAPPED));
}

/* A collect callback may set a purpose past its limit. */
static void collect(struct htally *tally, void *ctx)
{
	if (htally_callbacks_collect(&tally->callbacks, ctx))
		htally_callbacks_check(&tally->callbacks, ctx);
}

static void sample(struct htally *tally, uint64_t now, void *ctx)
{
	const struct htally_snapshot *snap;

	collect(tally, ctx);
	/*
	 * A callback may have forked. If we are now the child, and have no
	 * region of our own, we must not write to the parent's.
	 */
	if (!htally_region_writable(&tally->region))
		return;
	if (tally->look)
		tally->look(tally);
	snap = take_published(tally, now);
	fire_probe(snap);
	if (htally_log_write(&tally->log, snap))
		htally_stats_add(&tally->stats, HTALLY_STAT_LOG_ERRORS, 1);
	htally_callbacks_run_shared(&tally->callbacks, snap, ctx);
}

/* Returns the time afterwards. */
static uint64_t check_limits(struct htally *tally, void *ctx)
{
	const uint64_t now = htally_clock_now(&tally->clock);
	const uint32_t limits = htally_callbacks_check(&tally->callbacks, ctx);

	if (!limits && !tally->schedule.check_from)
		return now;
	store_relaxed(&tally->schedule.check_from,
		      limits ? now + CHECK_GAP_NS : 0);
	if (htally_region_writable(&tally->region))
		htally_stats_set(&tally->stats, HTALLY_STAT_LIMITS, limits);
	return htally_clock_now(&tally->clock);
}

static bool sample_what_is_due(struct htally *tally, void *ctx)
{
	uint64_t now, passed;
	bool own;

	take_changes(&tally->schedule);
	now = check_limits(tally, ctx);
	/* A limit's callback may have forked; see sample(). */
	if (!htally_region_writable(&tally->region))
		return false;
	passed = htally_period_advance(&tally->schedule.period, now);
	if (passed) {
		htally_period_hasten(&tally->schedule.period,
				     tally->schedule.first_interval, now);
		htally_stats_add(&tally->stats, HTALLY_STAT_MISSED, passed - 1);
		sample(tally, now, ctx);
		/* Its callbacks may have taken a while. */
		now = htally_clock_now(&tally->clock);
	}
	own = htally_callbacks_deadline(&tally->callbacks) <= now;
	/* If sample() ran, it has called the collect callbacks already. */
	if (own && !passed)
		collect(tally, ctx);
	/* Here too a callback may have forked. */
	if (own && htally_region_writable(&tally->region))
		htally_callbacks_run_due(&tally->callbacks, now,
					 take_unpublished(tally, now), ctx);
	set_due(tally);
	return passed || own;
}

static __noinline bool try_sample(struct htally *tally, void *ctx, bool forced)
{
	bool sampled = true;
	int saved;

	if (!htally_region_writable(&tally->region) ||
	    !htally_token_try(&tally->token))
		return false;
	htally_delay(HTALLY_DELAY_TOKEN);
	saved = errno;
	htally_control_serve(tally);
	if (forced)
		sample(tally, check_limits(tally, ctx), ctx);
	else
		sampled = sample_what_is_due(tally, ctx);
	errno = saved;
	htally_token_release(&tally->token);
	return sampled;
}

static __noinline bool poll_precisely(struct htally *tally, void *ctx)
{
	const uint64_t now = htally_clock_now(&tally->clock);
	const uint64_t check_from = load_relaxed(&tally->schedule.check_from);

	return (now >= load_relaxed(&tally->schedule.due) ||
		(check_from && now >= check_from)) &&
	       try_sample(tally, ctx, false);
}

bool htally_poll(struct htally *tally, void *ctx)
{
	const uint64_t due = load_relaxed(&tally->schedule.due);

	if (unlikely(htally_mailbox_flagged(&tally->settings)))
		return try_sample(tally, ctx, false);
	if (due == HTALLY_OFF ||
	    likely(htally_clock_far_from(&tally->clock, due)))
		return false;
	return poll_precisely(tally, ctx);
}

bool htally_sample(struct htally *tally, void *ctx)
{
	/* False would mean that a sample is under way, and hosts try again. */
	return tally->region.off || try_sample(tally, ctx, true);
}

int htally_set_interval(struct htally *tally, uint64_t interval_ns)
{
	struct htally_schedule *schedule = &tally->schedule;

	if (!interval_ns)
		return -EINVAL;
	if (tally->region.off)
		return 0;
	store_relaxed(&schedule->new_start, htally_clock_now(&tally->clock));
	/*
	 * [new-interval] Pairs with take_changes(). Without it that could count
	 * the new interval from an earlier call's start. arm64: STLR.
	 */
	store_seq(&schedule->new_interval, interval_ns);
	htally_schedule_poke(schedule);
	return 0;
}

int htally_callback_add(struct htally *tally, uint64_t interval_ns,
			htally_sample_fn *fn, void *arg,
			struct htally_callback **out)
{
	struct htally_callback model = { .sample = fn, .arg = arg };
	int ret;

	if (!tally || !fn)
		return -EINVAL;
	htally_period_start(&model.period, interval_ns,
			    htally_clock_now(&tally->clock));
	ret = htally_callbacks_add(&tally->callbacks, &model, out);
	if (!ret && interval_ns && !tally->region.off)
		htally_schedule_poke(&tally->schedule);
	return ret;
}

int htally_collect_add(struct htally *tally, htally_collect_fn *fn, void *arg,
		       struct htally_callback **out)
{
	const struct htally_callback model = { .collect = fn, .arg = arg };

	if (!tally || !fn)
		return -EINVAL;
	return htally_callbacks_add(&tally->callbacks, &model, out);
}
