// SPDX-License-Identifier: MIT
/* A program that is linked with a build of copy.c, and with the archive. */
#include <heaptally/heaptally.h>
#include <stdio.h>

int copy_use(struct htally *tally);

int main(void)
{
	struct htally *tally;

	/* That format is one that the library exports. */
	if (htally_new(NULL, &tally) ||
	    htally_snapshot_format(NULL, HTALLY_FORMAT_TEXT, NULL, 0) >= 0)
		return 2;
#ifdef SAMPLES
	struct htally_thread thread;

	printf("%d\n", !htally_thread_init(&thread, tally) && !copy_use(tally));
#else
	printf("%d\n", copy_use(tally));
#endif
	return 0;
}
