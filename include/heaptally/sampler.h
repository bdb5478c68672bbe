/* SPDX-License-Identifier: MIT */
/*
 * When samples are taken, and what runs then. A sample here is a snapshot of
 * the counters; sampled.h has those of allocations.
 *
 * The library has no thread: a sample runs on the host thread that notices
 * it is due. One thread samples at a time and the others pass by, so
 * callbacks never overlap or nest. A callback runs in whatever context the
 * host polled from, and must return: no longjmp(), throw or cancellation.
 */
#ifndef HEAPTALLY_SAMPLER_H
#define HEAPTALLY_SAMPLER_H

#include <heaptally/base.h>

HTALLY_BEGIN_DECLS

struct htally_callback;

/*
 * @snap lasts until the callback returns. @ctx comes from the call that
 * sampled, and @arg from registration.
 */
typedef void htally_sample_fn(const struct htally_snapshot *snap, void *ctx,
			      void *arg);
/* Runs just before a sample, with @ctx and @arg as for htally_sample_fn. */
typedef void htally_collect_fn(void *ctx, void *arg);

/* A safepoint looks at the clock once in this many calls. */
#define HTALLY_SAFEPOINT_CALLS 64

/* One thread's or one loop's countdown. Start it zeroed. */
struct htally_countdown {
	int32_t left;
};

/**
 * htally_poll() - sample if it is due; call it when a limit check fails
 * @tally: the instance
 * @ctx: passed to the callbacks
 *
 * It also checks the limits of limit.h, every few milliseconds.
 *
 * Context: Wait-free, apart from callbacks and log-file.
 * Return: true if this call took a sample, for the period or for a callback
 * with an interval of its own.
 */
HTALLY_API bool htally_poll(struct htally *tally, void *ctx);

/**
 * htally_safepoint() - htally_poll() for hot loops
 * @tally: the instance
 * @countdown: state that only the calling thread uses
 * @ctx: passed to the callbacks
 *
 * Samples within HTALLY_SAFEPOINT_CALLS calls of the deadline.
 *
 * Context: As htally_poll().
 * Return: As htally_poll().
 */
HTALLY_INLINE bool htally_safepoint(struct htally *tally,
				    struct htally_countdown *countdown,
				    void *ctx);

/**
 * htally_sample() - sample and publish now
 * @tally: the instance
 * @ctx: passed to the callbacks
 *
 * No deadline moves, and callbacks with their own interval are skipped. Limits
 * are checked first.
 *
 * Context: As htally_poll().
 * Return: false if a sample was under way already.
 */
HTALLY_API bool htally_sample(struct htally *tally, void *ctx);

/**
 * htally_set_interval() - change the sampling period
 * @tally: the instance
 * @interval_ns: the new period, counted from now, or HTALLY_OFF
 *
 * The option first-interval no longer applies afterwards.
 *
 * Context: Wait-free.
 * Return: 0, or -EINVAL for an interval of 0.
 */
HTALLY_API int htally_set_interval(struct htally *tally, uint64_t interval_ns);

/**
 * htally_set_worker() - say which of the host's workers takes the sample
 * @tally: the instance
 * @worker: its number; MPL gives -1 for a thread that is none
 *
 * Snapshots keep the latest as HTALLY_STAT_WORKER, which starts at 0, and the
 * format mpl-record prints it. Call this from a collect callback: that runs on
 * the sampling thread, and no other thread's can come in between.
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_set_worker(struct htally *tally, int worker);

/**
 * htally_callback_add() - run a function on snapshots
 * @tally: the instance
 * @interval_ns: 0 to run at every periodic or forced sample; otherwise its
 *	own period, counted from now, at which it gets an unpublished snapshot
 * @fn: the function
 * @arg: passed to @fn
 * @out: receives a handle for htally_callback_remove(); may be NULL
 *
 * Callbacks run in the order they were added. One that a callback adds first
 * runs in the next sample.
 *
 * Context: Takes a mutex. May be called from a callback.
 * Return: 0, -EINVAL, or -ENOSPC at max-callbacks.
 */
HTALLY_API int htally_callback_add(struct htally *tally, uint64_t interval_ns,
				   htally_sample_fn *fn, void *arg,
				   struct htally_callback **out);

/**
 * htally_collect_add() - run a function just before each sample
 * @tally: the instance
 * @fn: the function; what it counts or sets is in that sample
 * @arg: passed to @fn
 * @out: receives a handle for htally_callback_remove(); may be NULL
 *
 * Context: As htally_callback_add().
 * Return: As htally_callback_add().
 */
HTALLY_API int htally_collect_add(struct htally *tally, htally_collect_fn *fn,
				  void *arg, struct htally_callback **out);

/**
 * htally_callback_remove() - stop a sample or collect callback
 * @callback: its handle, which ends here; or NULL
 *
 * On return it runs on no other thread and won't start again, so its
 * argument may be freed. The one exception would otherwise be a deadlock: if
 * callbacks of two instances remove each other at the same time, one of the two
 * calls returns while the other callback is still inside its own.
 *
 * Context: Waits for a sample under way on another thread. May be called
 * from any callback, @callback included, but not in a read section. Callbacks
 * can still deadlock if they remove each other across instances that different
 * shared objects made.
 */
HTALLY_API void htally_callback_remove(struct htally_callback *callback);

#ifndef HTALLY_DISABLE
HTALLY_INLINE bool htally_safepoint(struct htally *tally,
				    struct htally_countdown *countdown,
				    void *ctx)
{
	if (__builtin_expect(--countdown->left >= 0, 1))
		return false;
	countdown->left = HTALLY_SAFEPOINT_CALLS - 1;
	return htally_poll(tally, ctx);
}
#endif

HTALLY_END_DECLS

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/sampler.h>
#endif

#endif
