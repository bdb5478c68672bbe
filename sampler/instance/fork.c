// SPDX-License-Identifier: MIT
/*
 * A forked child goes on privately with the names and counts. Only the forking
 * thread lives on, so what the others held is released.
 */
#include <errno.h>

#include "lib/delay.h"
#include "sampler/instance/instance.h"

static struct htally *instances;
/* Until a file backs an instance, fork() needs no copy, and so no lock. */
static bool recorded;
/* The exit handler holds it while it walks the list. */
static struct htally_token exit_walk;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static int atfork_error;

static __cold void prepare(void)
{
	if (!load_relaxed(&recorded))
		return;
	htally_lock();
	for (struct htally *tally = instances; tally; tally = tally->next)
		htally_region_fork_prepare(
			&tally->region, htally_token_mine(&tally->token) ||
						htally_ring_held(&tally->ring));
	htally_unlock();
	htally_delay(HTALLY_DELAY_FORK);
}

static __cold void in_parent(void)
{
	const int saved = errno;

	if (!load_relaxed(&recorded))
		return;
	htally_lock();
	for (struct htally *tally = instances; tally; tally = tally->next)
		htally_region_fork_parent(&tally->region);
	htally_unlock();
	errno = saved;
}

static void adopt(struct htally *tally)
{
	if (!htally_token_mine(&tally->token))
		htally_token_release(&tally->token);
	htally_ring_fork_child(&tally->ring);
	htally_schedule_poke(&tally->schedule);
	if (htally_region_fork_child(&tally->region)) {
		htally_counters_arm(&tally->counters);
		htally_names_fork_child(&tally->names);
		htally_ring_fork_region(&tally->ring, &tally->region);
		/* It may have been set since the figures were copied. */
		htally_distance_publish(tally);
	}
	htally_parts_fork_child(tally);
}

static __cold void in_child(void)
{
	htally_process_fork_child();
	recorded = false;
	htally_token_release(&exit_walk);
	for (struct htally *tally = instances; tally; tally = tally->next)
		adopt(tally);
}

/* A host that exits without htally_destroy() has still ended cleanly. */
static void __attribute__((destructor(101))) at_exit(void)
{
	/* No lock: exit() may come from a signal that interrupted its holder. */
	if (!htally_token_try(&exit_walk))
		return;
	for (struct htally *tally = load_seq(&instances); tally;
	     tally = load_seq(&tally->next))
		htally_finish(tally);
	htally_token_release(&exit_walk);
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
	htally_lock();
	if (tally->region.shared)
		store_relaxed(&recorded, true);
	tally->next = instances;
	/* A child walks the list as it is at any moment. */
	store_release(&instances, tally);
	htally_unlock();
}

__cold void htally_fork_delist(struct htally *tally)
{
	struct htally **link = &instances;

	htally_lock();
	while (*link && *link != tally)
		link = &(*link)->next;
	/* [token] A walk that begins after the wait below sees this. */
	if (*link)
		store_seq(link, tally->next);
	htally_unlock();
	htally_token_wait(&exit_walk);
}
