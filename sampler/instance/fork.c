// SPDX-License-Identifier: MIT
/*
 * fork() and exit(), for every instance.
 *
 * A child goes on privately with its parent's names and counts. If the region
 * is a file, the child must leave it alone: the prepare handler copies it, and
 * the child's handler maps that copy in its place. Only the forking thread
 * lives on, so whatever the others held is released.
 */
#include <errno.h>

#include "lib/delay.h"
#include "sampler/instance/instance.h"

/* The instances that this copy of the archive made. */
struct htally_instances {
	struct htally *first;
	/* Until a file backs one, fork() needs no copy, and so no lock. */
	bool recorded;
	/* The exit handler holds it while it walks the list. */
	struct htally_token exit_walk;
};

static struct htally_instances own;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static int atfork_error;

/* Whether the forking thread may hold a snapshot that lies in the ring. */
static __cold bool holds_ring(struct htally *tally)
{
	return htally_token_mine(&tally->token) ||
	       htally_ring_held(&tally->ring);
}

static __cold void prepare(void)
{
	if (!load_relaxed(&own.recorded))
		return;
	htally_lock(&htally_own_process);
	for (struct htally *tally = own.first; tally; tally = tally->next) {
		htally_region_fork_prepare(&tally->region, holds_ring(tally));
		htally_counters_fork_prepare(&tally->counters);
	}
	htally_unlock(&htally_own_process);
	htally_delay(HTALLY_DELAY_FORK);
}

static __cold void in_parent(void)
{
	const int saved = errno;

	if (!load_relaxed(&own.recorded))
		return;
	htally_lock(&htally_own_process);
	for (struct htally *tally = own.first; tally; tally = tally->next)
		htally_region_fork_parent(&tally->region);
	htally_unlock(&htally_own_process);
	errno = saved;
}

static __cold void adopt(struct htally *tally)
{
	const bool blank = tally->region.shared && !holds_ring(tally);

	if (!htally_token_mine(&tally->token))
		htally_token_release(&tally->token);
	htally_peaks_fork_child(&tally->peaks);
	htally_ring_fork_child(&tally->ring);
	htally_schedule_poke(&tally->schedule);
	if (htally_region_fork_child(&tally->region)) {
		htally_counters_fork_child(&tally->counters);
		htally_names_fork_child(&tally->names);
		htally_ring_fork_region(&tally->ring, &tally->region, blank);
		/* It may have been set since the figures were copied. */
		htally_distance_publish(tally);
	}
	htally_parts_fork_child(tally);
}

static __cold void in_child(void)
{
	htally_process_fork_child();
	own.recorded = false;
	htally_token_release(&own.exit_walk);
	for (struct htally *tally = own.first; tally; tally = tally->next)
		adopt(tally);
}

/* A host that exits without htally_destroy() has still ended cleanly. */
static void __attribute__((destructor(101))) at_exit(void)
{
	/*
	 * No lock: exit() may come from a signal that interrupted its holder.
	 */
	if (!htally_token_try(&own.exit_walk))
		return;
	/*
	 * [instances] Pairs with htally_fork_enlist(), or a new instance could
	 * be half linked; and [token] with htally_fork_delist(), or one could
	 * be unmapped under us. arm64: LDAR.
	 */
	for (struct htally *tally = load_seq(&own.first); tally;
	     tally = load_seq(&tally->next))
		htally_finish(tally);
	htally_token_release(&own.exit_walk);
}

static void install_handlers(void)
{
	atfork_error = pthread_atfork(prepare, in_parent, in_child);
}

__cold int htally_fork_install(void)
{
	pthread_once(&once, install_handlers);
	return -atfork_error;
}

__cold void htally_fork_enlist(struct htally *tally)
{
	htally_lock(&htally_own_process);
	if (tally->region.shared)
		store_relaxed(&own.recorded, true);
	tally->list = &own;
	tally->next = own.first;
	/*
	 * [instances] Pairs with the walks of at_exit() and in_child(), which
	 * take no lock. Without it they could find this instance before its
	 * next pointer. arm64: STLR.
	 */
	store_release(&own.first, tally);
	htally_unlock(&htally_own_process);
}

__cold void htally_fork_delist(struct htally *tally)
{
	struct htally_instances *list = tally->list;
	struct htally **link;

	if (!list)
		return;
	htally_lock(tally->region.process);
	for (link = &list->first; *link && *link != tally;)
		link = &(*link)->next;
	/*
	 * [token] Pairs with at_exit(). A walk either has its token by the time
	 * of the wait below, or begins later and misses this instance.
	 * Otherwise it could read the instance after it was unmapped.
	 * arm64: STLR.
	 */
	if (*link)
		store_seq(link, tally->next);
	htally_unlock(tally->region.process);
	htally_token_wait(tally->region.process, &list->exit_walk, NULL, false);
}
