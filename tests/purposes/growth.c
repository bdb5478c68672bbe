// SPDX-License-Identifier: MIT
/* The table of names as it grows: what an add costs, and a fork meanwhile. */
#include <errno.h>
#include <stdio.h>

#include "lib/delay.h"
#include "tests/export/record/scratch.h"

#define PURPOSES 65536

static uint64_t comparisons;

int __real_strcmp(const char *a, const char *b);
int __wrap_strcmp(const char *a, const char *b);

int __wrap_strcmp(const char *a, const char *b)
{
	comparisons++;
	return __real_strcmp(a, b);
}

static int add_all(struct htally_space *space, int want)
{
	struct htally_purpose *purpose;
	char name[16];
	int wrong = 0;

	for (int i = 0; i < PURPOSES; i++) {
		snprintf(name, sizeof(name), "p%d", i);
		wrong += htally_purpose_add(space, name, &purpose) != want;
	}
	return wrong;
}

static void adding_is_linear(void)
{
	struct htally *tally =
		fixture_new(NULL, "max-purposes=65536,history=1");
	struct htally_space *space = fixture_space(tally, "heap", 1);

	comparisons = 0;
	tap_eq(add_all(space, 0), 0, "the most purposes are added");
	tap_eq(add_all(space, -EEXIST), 0, "and each is then found");
	if (!tap_ok(comparisons >= PURPOSES &&
			    comparisons < UINT64_C(12) * PURPOSES,
		    "with a few comparisons for each"))
		tap_diag("%llu", (unsigned long long)comparisons);
	htally_destroy(tally);
}

static struct fixture fix;
static struct htally_purpose *late;

/* As another thread might, once the child's copy has been made. */
static void add_late(enum htally_delay_point point)
{
	if (point == HTALLY_DELAY_FORK && !late)
		late = fixture_purpose(fix.space, "late");
}

static int use_late(void *arg)
{
	struct htally_recording *recording;
	struct htally_purpose *again;
	struct htally_row row;
	int ret;

	(void)arg;
	htally_count_alloc(late, 7);
	htally_sample(fix.tally, NULL);
	if (htally_recording_capture(fix.tally, HTALLY_LOAD_ALL, &recording,
				     NULL, 0))
		return 1;
	ret = htally_snapshot_find(htally_recording_current(recording),
				   HTALLY_ROW_PURPOSE, "heap", "late", &row);
	htally_recording_close(recording);
	if (ret || row.live != 7)
		return 2;
	return htally_purpose_add(fix.space, "late", &again) == -EEXIST ? 0 : 3;
}

static void fork_while_naming(void)
{
	fix = record_simple("names.htr", 1);
	htally_delay_hook = add_late;
	tap_eq(child_run(use_late, NULL), 0,
	       "a child has a name that was added after its copy was made");
	htally_delay_hook = NULL;
	htally_destroy(fix.tally);
}

int main(void)
{
	scratch_enter();
	adding_is_linear();
	fork_while_naming();
	return tap_done();
}
