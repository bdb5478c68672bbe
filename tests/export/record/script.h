/* SPDX-License-Identifier: MIT */
/*
 * A host whose every value follows from the number of its step, so that any
 * recording of it can be checked. Each step takes one sample. It adds names as
 * it goes, and its small tables make every ring wrap and the timeline merge.
 */
#ifndef TESTS_EXPORT_RECORD_SCRIPT_H
#define TESTS_EXPORT_RECORD_SCRIPT_H

#include "tests/export/record/scratch.h"

#define SCRIPT_PURPOSES 12
#define SCRIPT_HISTORY 4

struct script {
	struct fake_clock clock;
	struct htally *tally;
	struct htally_space *space;
	struct htally_purpose *purposes[SCRIPT_PURPOSES];
	struct htally_gauge *gauge;
	struct htally_thread thread;
	uint64_t done; /* steps */
};

void script_start(struct script *script, const char *path);
void script_step(struct script *script);

/*
 * Returns NULL, or what is wrong. The host had finished @done steps when the
 * read began, and @still says that it did not move during the read.
 */
const char *script_check(const char *path, uint64_t done, bool still);

#endif
