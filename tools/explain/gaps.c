// SPDX-License-Identifier: MIT
/* What the preload for SQLite, Lua or libgc knows that it did not count. */
#include <inttypes.h>

#include "hosts/preload/launch.h"
#include "tools/explain/evidence.h"

static const struct {
	const char *gauge;
	enum rank rank;
	const char *one, *many, *cause;
} gaps[] = {
	{ LAUNCH_GAUGE_BYPASSED, RANK_ALARM, "heap", "heaps",
	  "not counted to the end: the program replaced or shared the allocator that we had wrapped. So what shows as live may have been freed. Next: heaptally run --host=malloc" },
	{ LAUNCH_GAUGE_MISSED, RANK_LEADING, "heap", "heaps",
	  "not counted: there was no way in that the program could not have noticed. A Lua that is linked in needs the standard allocator, and SQLite must not be in use yet. Next: heaptally run --host=malloc" },
	{ LAUNCH_GAUGE_COPIES, RANK_FACT, "other copy of the runtime",
	  "other copies of the runtime",
	  "loaded, and not counted: only the first is." },
};

bool findings_of_gaps(struct findings *findings,
		      const struct htally_recording *recording)
{
	for (size_t i = 0; i < ARRAY_SIZE(gaps); i++) {
		const int64_t count = usage_gauge(recording, gaps[i].gauge);

		if (count > 0)
			finding_say(finding_add(findings, "caution",
						gaps[i].rank, 0),
				    "%" PRId64 " %s %s %s", count,
				    count == 1 ? gaps[i].one : gaps[i].many,
				    count == 1 ? "was" : "were", gaps[i].cause);
	}
	return usage_gauge(recording, LAUNCH_GAUGE_BYPASSED) > 0;
}
