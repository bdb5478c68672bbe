// SPDX-License-Identifier: MIT
/* Nesting spaces at random, against a model that keeps who is inside whom. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "tests/export/record/scratch.h"
#include "tests/lib/rng.h"

#define SPACES 10
#define PURPOSES (HTALLY_OUTERS_MAX + 2)
#define CALLS 3000

static struct htally *tally;
static struct htally_space *spaces[SPACES];
static struct htally_purpose *purposes[SPACES][PURPOSES];

static struct {
	uint32_t around; /* a bit for each space, however far out */
	int outer, count;
	int purposes[HTALLY_OUTERS_MAX];
} model[SPACES];

static int nest_in_model(int space, int outer, int purpose)
{
	const uint32_t around = 1u << outer | model[outer].around;

	if (around >> space & 1)
		return -ELOOP;
	if (model[space].count && model[space].outer != outer)
		return -EXDEV;
	for (int i = 0; i < model[space].count; i++)
		if (model[space].purposes[i] == purpose)
			return 0;
	if (model[space].count == HTALLY_OUTERS_MAX)
		return -EMLINK;
	model[space].outer = outer;
	model[space].purposes[model[space].count++] = purpose;
	for (int i = 0; i < SPACES; i++)
		if (i == space || model[i].around >> space & 1)
			model[i].around |= around;
	return 0;
}

static bool agrees(const struct htally_snapshot *snap)
{
	struct htally_row row = { 0 }, outer;
	int rows = 0;

	for (; htally_snapshot_next(snap, &row); rows++) {
		const int space = *row.space - 'a';
		int i = 0;

		for (; htally_snapshot_outer(snap, &row, i, &outer); i++)
			if (i == model[space].count ||
			    *outer.space != 'a' + model[space].outer ||
			    *outer.name != 'a' + model[space].purposes[i])
				return false;
		if (i != model[space].count)
			return false;
	}
	return rows == SPACES * (1 + PURPOSES);
}

static int check_in_child(void *arg)
{
	(void)arg;
	return !captured_passes(tally, agrees);
}

static void nest_at_random(void)
{
	struct rng rng = rng_new(1);
	int wrong = 0, loops = 0, full = 0;

	for (int i = 0; i < CALLS; i++) {
		const int space = (int)rng_below(&rng, SPACES);
		const int outer = (int)rng_below(&rng, SPACES);
		const int purpose = (int)rng_below(&rng, PURPOSES);
		const int ret = htally_space_nest(spaces[space],
						  purposes[outer][purpose]);

		wrong += ret != nest_in_model(space, outer, purpose);
		loops += ret == -ELOOP && space != outer;
		full += ret == -EMLINK;
	}
	tap_ok(!wrong && loops && full,
	       "each call succeeds or fails as in the model");
}

int main(void)
{
	const struct fixture other = fixture_simple(NULL, "");
	struct htally_recording *recording;

	scratch_enter();
	tally = fixture_new(NULL, "record=nest");
	for (int i = 0; i < SPACES; i++) {
		spaces[i] =
			fixture_space(tally, (char[]){ (char)('a' + i), 0 }, 1);
		for (int j = 0; j < PURPOSES; j++)
			purposes[i][j] = fixture_purpose(
				spaces[i], (char[]){ (char)('a' + j), 0 });
	}
	htally_sample(tally, NULL);
	tap_eq(htally_space_nest(spaces[0], NULL), -EINVAL, "no purpose");
	tap_eq(htally_space_nest(spaces[0], other.purpose), -EXDEV,
	       "another instance's");
	nest_at_random();
	tap_ok(agrees(fixture_snapshot(tally)),
	       "a snapshot has what was accepted");
	tap_eq(child_run(check_in_child, NULL), 0, "so has a child");
	recording = load("nest");
	tap_ok(agrees(htally_recording_current(recording)) &&
		       agrees(htally_recording_history(recording, 0)),
	       "and the recording, with its history");
	htally_recording_close(recording);
	htally_destroy(tally);
	htally_destroy(other.tally);
	return tap_done();
}
