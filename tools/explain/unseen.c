// SPDX-License-Identifier: MIT
/* Findings about what a preload could not see. */
#include <string.h>

#include "hosts/preload/launch.h"
#include "tools/explain/evidence.h"
#include "tools/profile/holders.h"

/* A reading of what is mapped may lag by this much, and by a part of it. */
#define LAG_BYTES (1 << 20)
#define LAG_PARTS 2
/* Objects that a free list may have passed on are worth a word from here on. */
#define RECYCLED_MIN (4 << 20)
#define RECYCLED_PART 20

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

static bool has_free_list(const struct holder *holder)
{
	static const char *const types[] = { "dict", "list", "tuple", "float" };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (holder->type && !strcmp(holder->type, types[i]))
			return holder->space &&
			       !strcmp(holder->space, "pymalloc");
	return false;
}

/* CPython passes these from one use to the next, with no call that a host can see. */
void find_recycled(struct evidence *evidence)
{
	const struct holders_query query = {
		.heap.view = HTALLY_VIEW_PEAK,
		.by = HOLDERS_BY_PURPOSE | HOLDERS_BY_TYPE,
	};
	struct holders holders;
	struct htally_row row;
	double bytes = 0;

	if (!evidence->usage.whole ||
	    htally_snapshot_find(&evidence->recording->current,
				 HTALLY_ROW_MAPPED, "pymalloc", NULL, &row))
		return;
	holders_find(&holders, &evidence->profile, &query);
	for (size_t i = 0; i < holders.count; i++)
		if (has_free_list(&holders.items[i]))
			bytes += holders.items[i].bytes;
	if (bytes > MAX_OF(holders.total.bytes / RECYCLED_PART, RECYCLED_MIN))
		finding_say(
			finding_add(evidence->findings, "caution", RANK_CAUSE,
				    0),
			"About %s at the peak are dicts, lists, tuples and floats, which Python reuses unseen, as it does small dicts' tables. They are blamed on the line that first allocated them. If that one only makes temporaries, look at the code that runs just after those are dropped.",
			SIZE(bytes));
	holders_free(&holders);
}
