// SPDX-License-Identifier: MIT
/*
 * A census with no collection: each enrolled thread (a walker) reports its own
 * pages, one at a time.
 *
 * The turn is a try-lock, held from a true htally_census_turn() to
 * htally_census_turn_end(). Each census has a round number, and each walker
 * keeps that of the last round it walked in; it is awaited while its number is
 * behind. The last one to walk ends the census. A walker that has left has a
 * NULL instance.
 */
#include "sampler/instance/instance.h"

#define NAP_NS 100000

static struct htally_census_turns *turns_of(struct htally *tally)
{
	return &tally->census.turns;
}

/*
 * [census-turn] Pairs with unlock_turn(). Without that, a walker could miss the
 * last one's update of the awaited count, and the census would never end.
 * arm64: SWPAL.
 */
static bool try_lock_turn(struct htally_census_turns *turns)
{
	return !load_relaxed(&turns->held) && !exchange_seq(&turns->held, true);
}

static void unlock_turn(struct htally_census_turns *turns)
{
	store_release(&turns->held, false);
}

static void lock_turn(struct htally_census_turns *turns)
{
	const struct timespec nap = { 0, NAP_NS };
	const int saved = errno;

	while (!try_lock_turn(turns))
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

/*
 * In a forked child. The forking thread was enrolled all along, so it is owed a
 * turn even in a round that has begun.
 */
static void enrol_again(struct htally_census_walker *walker)
{
	enrol(walker);
	walker->number = 0;
	turns_of(walker->tally)->awaited += under_way(walker->tally);
}

/* Unlocks the turn, first: writing files must not hold up other threads. */
static int finish(struct htally *tally, const struct htally_error *error)
{
	struct htally_census_state *census = &tally->census;

	census->images.draft.image->threads_missing = census->turns.awaited;
	store_relaxed(&census->phase, HTALLY_CENSUS_ENDING);
	unlock_turn(&census->turns);
	return htally_region_writable(&tally->region) ?
		       htally_census_finish(tally, error) :
		       0;
}

/* One walker fewer is awaited. Unlocks the turn. */
static int end_turn(struct htally *tally, const struct htally_error *error)
{
	struct htally_census_turns *turns = turns_of(tally);

	if (!--turns->awaited)
		return finish(tally, error);
	unlock_turn(turns);
	return 0;
}

/*
 * It gets no turn in a round under way: it may have walked in that one, left,
 * and now be back.
 */
void htally_census_join(struct htally_census_walker *walker,
			struct htally *tally)
{
	*walker = (struct htally_census_walker){ 0 };
	if (tally->region.off)
		return;
	walker->tally = tally;
	lock_turn(turns_of(tally));
	enrol(walker);
	unlock_turn(turns_of(tally));
}

static bool waited_too_long(struct htally *tally)
{
	return htally_sub_saturating(htally_clock_now(&tally->clock),
				     load_relaxed(&turns_of(tally)->last_ns)) >=
	       HTALLY_CENSUS_PATIENCE_NS;
}

static __noinline bool try_turn(struct htally_census_walker *walker)
{
	static const struct htally_error no_message;
	struct htally *tally = walker->tally;
	struct htally_census_turns *turns = turns_of(tally);

	/*
	 * A walker that has had its turn does not take the lock, which the
	 * others need.
	 */
	if (enrolled(walker) && under_way(tally) && !awaited(walker) &&
	    !waited_too_long(tally))
		return false;
	if (!try_lock_turn(turns))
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
	if (under_way(tally) && waited_too_long(tally))
		finish(tally, &no_message);
	else
		unlock_turn(turns);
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
	return end_turn(tally, &error);
}

void htally_census_leave(struct htally_census_walker *walker)
{
	static const struct htally_error no_message;
	const struct htally_census_walker was = *walker;
	struct htally_census_turns *turns;

	/* First: ending a census may call malloc, and so reach a safepoint. */
	walker->tally = NULL;
	if (!was.tally || !enrolled(&was))
		return;
	turns = turns_of(was.tally);
	lock_turn(turns);
	turns->enrolled--;
	if (awaited(&was))
		end_turn(was.tally, &no_message);
	else
		unlock_turn(turns);
}
