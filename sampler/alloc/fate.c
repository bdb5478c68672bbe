// SPDX-License-Identifier: MIT
/* What becomes of samples: frees, moves, late types and sweeps. */
#include <errno.h>

#include "sampler/instance/instance.h"

static bool follows_samples(const struct htally *tally)
{
	return tally->profile.kept && htally_region_writable(&tally->region);
}

bool htally_move_note(struct htally *tally, const void *from, const void *to)
{
	struct htally_live_sample sample;
	uint64_t start;
	int saved;

	if (!follows_samples(tally) ||
	    !htally_live_take(&tally->profile.live, (uintptr_t)from, &sample))
		return false;
	saved = errno;
	start = htally_clock_now(&tally->clock);
	htally_profile_settle(&tally->profile, &sample, (uintptr_t)to, start);
	htally_alloc_charge(tally, start, true);
	/* One that came and went since the last look has changed nothing. */
	if (!to &&
	    sample.born_ns <= load_relaxed(&tally->alloc.watch.looked_ns))
		htally_watch_sample(tally, sample.weight.size,
				    sample.weight.bytes >> HTALLY_BYTE_BITS,
				    true);
	errno = saved;
	return true;
}

bool htally_type_note(struct htally *tally, const void *address, uint32_t type)
{
	const struct htally_intern *strings = &tally->strings.set;
	struct htally_retyping move;

	if (!follows_samples(tally) || !htally_maybe_sampled(tally, address))
		return false;
	if (!*htally_string_text(strings->arena, htally_intern_size(strings),
				 type))
		type = 0;
	if (!htally_profile_retype(&tally->profile, (uintptr_t)address, type,
				   &move))
		return false;
	if (move.to != move.from)
		htally_watch_retype(tally, &move);
	return true;
}

struct sweep {
	struct htally_profile *profile;
	uint64_t now;
};

static void settle(void *owner, const struct htally_live_sample *sample,
		   uintptr_t to)
{
	const struct sweep *sweep = owner;

	htally_profile_settle(sweep->profile, sample, to, sweep->now);
}

void htally_sweep_samples(struct htally *tally, htally_survivor_fn *fn,
			  void *arg)
{
	const int saved = errno;
	struct sweep sweep = { .profile = &tally->profile };

	if (!follows_samples(tally) ||
	    !load_relaxed(&tally->profile.live.count))
		return;
	/* A collected heap is at its fullest just now. */
	htally_watch_look(tally);
	sweep.now = htally_clock_now(&tally->clock);
	htally_live_sweep(&tally->profile.live, fn, arg, settle, &sweep);
	htally_alloc_charge(tally, sweep.now, true);
	errno = saved;
}
