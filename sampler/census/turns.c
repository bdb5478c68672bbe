// SPDX-License-Identifier: MIT
/*
 * A census with no collection. The turn is a try-lock, held from a true
 * htally_census_turn() to htally_census_turn_end(). Each census is a round, and
 * a walker is awaited while its own number is behind. One that has left has no
 * instance.
 */
#include "sampler/instance/instance.h"

#define NAP_NS 100000

static struct htally_census_turns *turns_of(struct htally *tally)
{
	return &tally->census.turns;
}

/* [census-turn] */
static bool try_hold(struct htally_census_turns *turns)
{
	return !load_relaxed(&turns->held) && !exchange_seq(&turns->held, true);
}

static void let_go(struct htally_census_turns *turns)
{
	store_release(&turns->held, false);
}

static void hold(struct htally_census_turns *turns)
{
	const struct timespec nap = { 0, NAP_NS };
	const int saved = errno;

	while (!try_hold(turns))
		nanosleep(&nap, NULL);
	errno = saved;
}

static bool under_way(const struct htally *tally)
{
	return load_relaxed(&tally->census.phase) == HTALLY_CENSUS_TURNS;
}

/* In a forked child the count starts again, since the other threads are gone. */
static bool enrolled(const struct htally_census_walker *walker)
{
	return walker->forks == turns_of(walker->tally)->forks;
}

static bool awaited(const struct htally_census_walker *walker)
{
	return under_way(walker->tally) &&
	       walker->number != load_relaxed(&turns_of(walker->tally)->round);
}

static void enrol(struct htally_census_walker *walker)
{
	struct htally_census_turns *turns = turns_of(walker->tally);

	walker->forks = turns->forks;
	walker->number = turns->round;
	turns->enrolled++;
}

/* The thread that forked was there all along, so it has a turn in any round. */
static void enrol_again(struct htally_census_walker *walker)
{
	enrol(walker);
	walker->number = 0;
	turns_of(walker->tally)->awaited += under_way(walker->tally);
}

/* Lets go of the turn, first: writing files must not hold up other threads. */
static int finish(struct htally *tally, const struct htally_error *error)
{
	struct htally_census_state *census = &tally->census;

	census->images.draft.image->threads_missing = census->turns.awaited;
	store_relaxed(&census->phase, HTALLY_CENSUS_ENDING);
	let_go(&census->turns);
	return htally_region_writable(&tally->region) ?
		       htally_census_finish(tally, error) :
		       0;
}

/* One walker fewer is awaited. Lets go of the turn. */
static int pass_on(struct htally *tally, const struct htally_error *error)
{
	struct htally_census_turns *turns = turns_of(tally);

	if (!--turns->awaited)
		return finish(tally, error);
	let_go(turns);
	return 0;
}

/* Not for a round under way: the thread may have walked in it, and left. */
void htally_census_join(struct htally_census_walker *walker,
			struct htally *tally)
{
	*walker = (struct htally_census_walker){ 0 };
	if (tally->region.off)
		return;
	walker->tally = tally;
	hold(turns_of(tally));
	enrol(walker);
	let_go(turns_of(tally));
}

static bool out_of_patience(struct htally *tally)
{
	return htally_sub_saturating(htally_clock_now(&tally->clock),
				     load_relaxed(&turns_of(tally)->last_ns)) >=
	       HTALLY_CENSUS_PATIENCE_NS;
}

static __noinline bool try_turn(struct htally_census_walker *walker)
{
	static const struct htally_error unheard;
	struct htally *tally = walker->tally;
	struct htally_census_turns *turns = turns_of(tally);

	/* One that has walked keeps off the turn, which others need. */
	if (enrolled(walker) && under_way(tally) && !awaited(walker) &&
	    !out_of_patience(tally))
		return false;
	if (!try_hold(turns))
		return false;
	if (!enrolled(walker))
		enrol_again(walker);
	if (htally_census_flagged(&tally->census) &&
	    htally_census_start(tally, HTALLY_CENSUS_TURNS, false)) {
		store_relaxed(&turns->round, turns->round + 1);
		turns->awaited = turns->enrolled;
	}
	if (awaited(walker))
		return true;
	if (under_way(tally) && out_of_patience(tally))
		finish(tally, &unheard);
	else
		let_go(turns);
	return false;
}

bool(htally_census_turn)(struct htally_census_walker *walker)
{
	const struct htally *tally = walker->tally;

	return tally &&
	       unlikely(under_way(tally) ||
			htally_census_flagged(&tally->census) ||
			!enrolled(walker)) &&
	       try_turn(walker);
}

int htally_census_turn_end(struct htally_census_walker *walker, char *err,
			   size_t err_size)
{
	const struct htally_error error = { err, err_size };
	struct htally *tally = walker->tally;
	struct htally_census_turns *turns;

	if (!tally || !enrolled(walker) || !awaited(walker))
		return 0;
	turns = turns_of(tally);
	walker->number = turns->round;
	store_relaxed(&turns->last_ns, htally_clock_now(&tally->clock));
	return pass_on(tally, &error);
}

void htally_census_leave(struct htally_census_walker *walker)
{
	static const struct htally_error unheard;
	const struct htally_census_walker was = *walker;
	struct htally_census_turns *turns;

	/* First: ending a census may call malloc, and so reach a safepoint. */
	walker->tally = NULL;
	if (!was.tally || !enrolled(&was))
		return;
	turns = turns_of(was.tally);
	hold(turns);
	turns->enrolled--;
	if (awaited(&was))
		pass_on(was.tally, &unheard);
	else
		let_go(turns);
}
