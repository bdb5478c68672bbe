// SPDX-License-Identifier: MIT
/* One shared object's use of its copy of the archive. See copies.c. */
#include <heaptally/heaptally.h>

struct htally *copy_new(void);
int copy_use(struct htally *tally);

#ifndef ONLY_USES
struct htally *copy_new(void)
{
	struct htally *tally;

	return htally_new(NULL, &tally) ? NULL : tally;
}
#endif

/*
 * Counts, and ends the instance. Adds 1 if it sampled, and 2 if it took a
 * census.
 */
int copy_use(struct htally *tally)
{
	struct htally_purpose *purpose;
	struct htally_space *space;
	int done = 0;

	if (htally_space_add(tally, "heap", 1, &space) ||
	    htally_purpose_add(space, "objects", &purpose))
		return -1;
	htally_count_alloc(purpose, 1);
	htally_snapshot_format(NULL, HTALLY_FORMAT_TEXT, NULL, 0);
#ifndef ONLY_COUNTS
	struct htally_allocation object = { &done, 8, purpose,
					    htally_type(tally, "int"), NULL };
	struct htally_thread thread;

	htally_set_sample_bytes(tally, HTALLY_STREAM_ALL, HTALLY_SAMPLE_ALL);
	htally_thread_init(&thread, tally);
	done += htally_alloc_due(&thread, object.size) &&
		htally_alloc_sample(&thread, &object);
	htally_free_note(tally, &done);
	htally_census_enable(tally);
	htally_census_request(tally, NULL);
	if ((htally_census_begin)(tally))
		done += 2 * !htally_census_end(tally, NULL, 0);
#endif
	htally_destroy(tally);
	return done;
}
