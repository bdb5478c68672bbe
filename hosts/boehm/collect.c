// SPDX-License-Identifier: MIT
/*
 * Collections: their events, the census, and those that we ask for.
 *
 * An incremental collection has no START or END event, and may stop the world
 * several times in vain. So a collection runs from its START, or else from the
 * stop that completes the marking, to the end of its reclaim.
 */
#include "hosts/boehm/boehm.h"

#include <errno.h>
#include <sched.h>
#include <string.h>

#define WHY_SIZE 512

enum {
	CENSUS_NONE,
	CENSUS_TAKEN,
	CENSUS_WRITING,
};

static GC_on_collection_event_proc chained;
static bool forcing;
static struct htally_gc_kind *full, *incremental;
static int census_state;
static _Thread_local bool in_listener;

/* Under the allocator lock. */
static bool running, marked;
static struct htally_gc_stack stack;

/* The world may be stopped. */
static void begin_locked(const struct htally_gc_kind *kind)
{
	const struct GC_prof_stats_s stats = libgc_stats_locked();

	running = true;
	ledger_heap_locked(&stats);
	/* libgc's collections never nest: one that has not ended was given up. */
	memset(&stack, 0, sizeof(stack));
	htally_gc_start_as(preload_tally, &stack, kind, pages_used(&stats),
			   pages_total(&stats));
}

static void end_locked(void)
{
	const struct GC_prof_stats_s stats = libgc_stats_locked();
	struct htally_census_writer writer;

	samples_sweep_locked();
	if (htally_census_begin(preload_tally)) {
		htally_census_open(&writer, preload_tally);
		ledger_settle_locked(&writer);
		htally_census_close(&writer);
		/*
		 * [census] Pairs with write_census(), which could otherwise end
		 * a census whose pages it does not all see. arm64: STLR.
		 */
		__atomic_store_n(&census_state, CENSUS_TAKEN, __ATOMIC_RELEASE);
	} else {
		ledger_settle_locked(NULL);
	}
	ledger_heap_locked(&stats);
	htally_gc_end_as(preload_tally, &stack, NULL, HTALLY_GC_TIMED,
			 pages_used(&stats), pages_total(&stats));
	running = false;
	marked = false;
}

static void follow_locked(GC_EventType event)
{
	switch (event) {
	case GC_EVENT_START:
		begin_locked(full);
		break;
	case GC_EVENT_PRE_STOP_WORLD:
	case GC_EVENT_RECLAIM_START:
		if (!running)
			begin_locked(incremental);
		break;
	case GC_EVENT_MARK_END:
		marked = true;
		break;
	case GC_EVENT_POST_START_WORLD:
		running = marked;
		break;
	case GC_EVENT_RECLAIM_END:
		end_locked();
		break;
	default:
		break;
	}
}

static void listen_locked(GC_EventType event)
{
	const GC_on_collection_event_proc listener = load(&chained);
	const int saved = errno;

	in_listener = true;
	if (preload_tally)
		follow_locked(event);
	errno = saved;
	if (listener)
		listener(event);
	in_listener = false;
}

int collect_start(struct htally *tally)
{
	int err = htally_gc_kind_add(tally, "full", &full);

	if (!err)
		err = htally_gc_kind_add(tally, "incremental", &incremental);
	if (err)
		return err;
	chained = gc.get_on_collection_event();
	gc.set_on_collection_event(listen_locked);
	return 0;
}

void collect_chain(GC_on_collection_event_proc listener)
{
	store(&chained, listener);
}

GC_on_collection_event_proc collect_chained(void)
{
	return load(&chained);
}

static void __attribute__((noinline, cold)) write_census(void)
{
	static bool warned;
	int taken = CENSUS_TAKEN, writing = CENSUS_WRITING;
	char why[WHY_SIZE];

	/*
	 * [census] Pairs with end_locked(), or the census could be written
	 * before all its pages show. arm64: CASA.
	 */
	if (!preload_tally ||
	    !__atomic_compare_exchange_n(&census_state, &taken, CENSUS_WRITING,
					 false, __ATOMIC_ACQUIRE,
					 __ATOMIC_RELAXED))
		return;
	if (htally_census_end(preload_tally, why, sizeof(why)) &&
	    !__atomic_test_and_set(&warned, __ATOMIC_RELAXED))
		preload_warn("%s", why);
	/* Another thread may have taken the next one already. */
	__atomic_compare_exchange_n(&census_state, &writing, CENSUS_NONE, false,
				    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

void collect_finish(void)
{
	if (unlikely(load(&census_state) == CENSUS_TAKEN))
		write_census();
}

static void *request_locked(void *reason)
{
	const struct GC_prof_stats_s stats = libgc_stats_locked();

	htally_gc_request(preload_tally, NULL, reason, pages_used(&stats),
			  pages_total(&stats));
	return NULL;
}

void collect_note_request(const char *reason)
{
	/* A request that is never served would spoil the next one's latency. */
	if (gc.is_init_called() && !gc.is_disabled())
		gc.call_with_alloc_lock(request_locked, (void *)reason);
}

/* libgc aborts a collection on a thread that it does not know. */
static const char *obstacle(void)
{
	if (gc.is_disabled())
		return "collection is disabled";
	if (gc.get_find_leak())
		return "libgc is looking for leaks, and would report more";
	if (gc.thread_is_registered && !gc.thread_is_registered())
		return "exit() was called on a thread that libgc does not know";
	return NULL;
}

static void force(const char *reason)
{
	const int saved = errno;

	collect_note_request(reason);
	gc.gcollect();
	collect_finish();
	errno = saved;
}

void collect_if_wanted(void)
{
	collect_finish();
	if (likely(!htally_census_wanted(preload_tally)) ||
	    !gc.is_init_called() || obstacle() ||
	    __atomic_test_and_set(&forcing, __ATOMIC_RELAXED))
		return;
	force("census");
	__atomic_clear(&forcing, __ATOMIC_RELAXED);
}

static void await_census(void)
{
	for (collect_finish(); load(&census_state) == CENSUS_WRITING;)
		sched_yield();
}

void collect_at_exit(struct htally *tally)
{
	/* The program's listener may exit, with the lock held. */
	if (in_listener || !gc.is_init_called())
		return;
	await_census();
	if (htally_census_exiting(tally)) {
		const char *why = obstacle();

		if (why) {
			preload_warn("no census at exit: %s", why);
		} else {
			/* Without us none of the program's code would run here. */
			collect_chain(NULL);
			gc.set_start_callback(NULL);
			gc.set_finalize_on_demand(1);
			gc.set_finalizer_notifier(NULL);
			force("exit");
			await_census();
		}
	}
	ledger_stop();
}
