// SPDX-License-Identifier: MIT
/*
 * With the default budget, the 95% intervals of each view hold the truth in at
 * least 90 of 100 runs: those of the total, and those of the holders.
 */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/lib/fixture.h"
#include "tools/profile/holders.h"
#include "tools/target/target.h"
#include "tools/util/cli.h"

#define RUNS 100
#define HOLDERS 7

struct score {
	int totals; /* whose interval held the truth */
	int close;  /* and whose value was within 5% of it */
	int holders;
	int named; /* the holders that had an interval at all */
};

static char path[] = "/tmp/heaptally-coverage-XXXXXX";

static void record(const char *shape, int seed,
		   double truth[HOLDERS][HTALLY_VIEWS])
{
	char *command = cli_format(
		"\"$top_builddir/heaptally\" run -q -o %s -O seed=%d -- \"$top_builddir/tests/tools/explain/shapes\" %s",
		path, seed, shape);
	/* NOLINTNEXTLINE(cert-env33-c) */
	FILE *pipe = popen(command, "r");
	char line[100];

	for (int n = 0; n < HOLDERS; n++) {
		char *next = line;

		tap_require(pipe && fgets(line, sizeof(line), pipe));
		for (int view = 0; view < HTALLY_VIEWS; view++)
			truth[n][view] = strtod(next, &next);
	}
	tap_require(!pclose(pipe));
	free(command);
}

static bool holds(const struct holder *holder, double truth)
{
	return holder->low <= truth + 0.5 && truth - 0.5 <= holder->high;
}

static void judge(struct score *score, struct profile *profile,
		  enum htally_view view, double truth[HOLDERS][HTALLY_VIEWS])
{
	const struct holders_query query = { .heap.view = view,
					     .by = HOLDERS_BY_FUNCTION,
					     .depth = 1 };
	struct holders holders;
	double total = 0;

	holders_find(&holders, profile, &query);
	for (int n = 0; n < HOLDERS; n++)
		total += truth[n][view];
	score->totals += holds(&holders.total, total);
	score->close += fabs(holders.total.bytes - total) <= total / 20;
	for (size_t i = 0; i < holders.count; i++) {
		const struct symbol *const *stack;

		holders_stack(&holders, &holders.items[i], &stack);
		if (strncmp(stack[0]->name, "holder", strlen("holder")) != 0)
			continue;
		score->named++;
		score->holders += holds(
			&holders.items[i],
			truth[stack[0]->name[strlen("holder")] - '0'][view]);
	}
	holders_free(&holders);
}

static void cover(const char *shape, struct symbols *symbols)
{
	struct score scores[HTALLY_VIEWS] = { 0 };

	for (int seed = 1; seed <= RUNS; seed++) {
		double truth[HOLDERS][HTALLY_VIEWS];
		struct profile profile;
		struct target target;

		record(shape, seed, truth);
		tap_require(!target_open(&target, path, HTALLY_LOAD_PROFILE));
		profile_init(&profile, symbols, target.recording, 0);
		for (int view = 0; view < HTALLY_VIEWS; view++)
			judge(&scores[view], &profile, view, truth);
		profile_exit(&profile);
		target_close(&target);
		unlink(path);
	}
	for (int view = 0; view < HTALLY_VIEWS; view++) {
		const struct score *score = &scores[view];

		tap_ok(score->totals >= 90 && score->close >= 90,
		       "%s, %s: the total is covered in %d runs, and within 5%% in %d",
		       shape, profile_view_name(view), score->totals,
		       score->close);
		tap_ok(score->named && score->holders >= 0.9 * score->named,
		       "%s, %s: %d of %d holders are covered", shape,
		       profile_view_name(view), score->holders, score->named);
	}
}

int main(void)
{
	static const char *const shapes[] = { "level", "growing", "spiky",
					      "small", "churning" };
	struct symbols *symbols;

#ifdef SANITIZED
	tap_skip(
		"a sanitizer's runtime must come first, and so must a preload");
	return tap_done();
#endif
	symbols = symbols_new();
	tap_require(!close(mkstemp(path)) && !unlink(path));
	for (size_t i = 0; i < COUNT_OF(shapes); i++)
		cover(shapes[i], symbols);
	symbols_free(symbols);
	return tap_done();
}
