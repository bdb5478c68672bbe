// SPDX-License-Identifier: MIT
/* A process's reading of itself, while another of its threads counts. */
#include "export/read/mappings.h"
#include "stats/mappings/look.h"
#include "tests/export/record/scratch.h"
#include "tests/lib/tap.h"

static struct htally_purpose *purpose;
static uint64_t taken, given;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's name */
int __wrap_htally_look(struct htally_look *look);

int __wrap_htally_look(struct htally_look *look)
{
	(void)look;
	htally_count_alloc(purpose, taken);
	htally_count_free(purpose, given);
	return 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static int64_t live_in_reading(struct htally *tally)
{
	struct htally_recording *recording;
	uint64_t live;

	tap_require(!htally_account_take(tally, 0));
	recording = load("r.htr");
	live = recording->mappings->reading.live;
	htally_recording_close(recording);
	return (int64_t)live;
}

int main(void)
{
	struct htally_opts opts = HTALLY_OPTS_INIT;
	struct htally_space *space;
	struct htally *tally;

	scratch_enter();
	tap_require(!htally_opts_parse(&opts, "record=r.htr,max-mappings=8",
				       NULL, 0) &&
		    !htally_new(&opts, &tally) &&
		    !htally_space_add(tally, "bytes", 1, &space) &&
		    !htally_purpose_add(space, "objects", &purpose));
	taken = 5000;
	tap_eq(live_in_reading(tally), 5000,
	       "what is allocated during a reading is live in it");
	taken = 0;
	given = 3000;
	tap_eq(live_in_reading(tally), 5000,
	       "and so is what is freed during one");
	given = 0;
	tap_eq(live_in_reading(tally), 2000, "but not in the next");
	htally_destroy(tally);
	return tap_done();
}
