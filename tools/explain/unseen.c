// SPDX-License-Identifier: MIT
/* Findings about what a preload could not see. */
#include <string.h>

#include "hosts/preload/launch.h"
#include "tools/explain/evidence.h"

/* A reading of what is mapped may lag by this much, and by a part of it. */
#define LAG_BYTES (1 << 20)
#define LAG_PARTS 2

static const char *library_apart(const struct htally_recording *recording,
				 int64_t *count)
{
	const struct point now = point_of_snapshot(&recording->current);
	const size_t len = strlen(LAUNCH_GAUGE_APART);

	for (uint32_t id = 0; id < recording->name_count; id++) {
		const struct htally_name *name = &recording->names[id];

		if (name->kind != HTALLY_ROW_GAUGE ||
		    strncmp(name->text, LAUNCH_GAUGE_APART, len) != 0)
			continue;
		*count = point_units(&now, id);
		return name->text + len;
	}
	return NULL;
}

/* The reading of malloc's, and what any runtime beside it has. */
static double all_mapped(const struct htally_recording *recording)
{
	const struct point now = point_of_snapshot(&recording->current);
	double mapped = usage_mapped_reading(recording);

	for (uint32_t id = 0; mapped > 0 && id < recording->name_count; id++)
		if (recording->names[id].kind == HTALLY_ROW_MAPPED &&
		    !htally_snapshot_nested(&recording->current, id) &&
		    strcmp(recording->names[id].text, "malloc") != 0)
			mapped += point_bytes(recording, &now, id);
	return mapped;
}

bool find_library_apart(struct evidence *evidence)
{
	const double mapped = all_mapped(evidence->recording);
	const double live = evidence->used.values[evidence->past.count - 1];
	const bool refuted =
		mapped > 0 &&
		live > mapped + mapped * LAG_PARTS / LAUNCH_MAPPED_LAG +
				LAG_BYTES;
	struct finding *finding;
	int64_t count;
	const char *library = library_apart(evidence->recording, &count);

	if (!library)
		return false;
	finding = finding_add(evidence->findings, "caution", RANK_ALARM, 0);
	finding_say(
		finding,
		"The program asked dlmopen() for %s%s. Such a library has a libc of its own: what it allocates is not counted, and what it frees for the program seems to stay live.",
		library, count > 1 ? " and more" : "");
	if (refuted)
		finding_say(
			finding,
			" That has happened: %s seem live where only %s are mapped, so no holder is blamed.",
			SIZE(live), SIZE(mapped));
	evidence->findings->refuted |= refuted;
	return refuted;
}

void find_unmeasured(struct evidence *evidence)
{
	const bool rss = usage_rss_unknown(evidence->recording);
	const bool mapped = !usage_mapped_reading(evidence->recording);

	if (!rss && !mapped)
		return;
	finding_say(
		finding_add(evidence->findings, "caution", RANK_CAUSE, 0),
		"The program could not read /proc/self/status %s, so %s unknown. A seccomp filter, chroot() or a full table of descriptors does that. The counters are not affected.",
		evidence_when(evidence, evidence->past.count - 1).text,
		!mapped ? "its RSS is" :
		rss	? "its RSS and mapped memory are" :
			  "its mapped memory is");
}
