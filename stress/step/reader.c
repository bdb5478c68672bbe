// SPDX-License-Identifier: MIT
/* The outside reader. It holds the recording against the ledger. */
#include <string.h>

#include "stress/step/step.h"

#define DEPTH_MAX 16

/* Of each snapshot and each thread's stack, as first seen; or 0. */
static uint64_t digests[SAMPLES_MAX];
static uint64_t stacks[ACTORS];

void reader_start(void)
{
	memset(digests, 0, sizeof(digests));
	memset(stacks, 0, sizeof(stacks));
}

static bool stays(uint64_t *first, uint64_t now)
{
	if (!*first)
		*first = now;
	return *first == now;
}

/* Only the victim can be in mid-call, and its call counts wholly or not at all. */
static bool adds_up(uint64_t value, enum call call, uint64_t victims,
		    uint64_t bystanders)
{
	value -= ledger->ended[BYSTANDER][call] * bystanders;
	return value == ledger->ended[VICTIM][call] * victims ||
	       value == ledger->begun[VICTIM][call] * victims;
}

/* The call after @alloc is its free. */
static bool purpose_adds_up(const struct htally_recording *recording,
			    const char *name, enum call alloc)
{
	struct htally_row row;

	return !htally_snapshot_find(htally_recording_current(recording),
				     HTALLY_ROW_PURPOSE, "heap", name, &row) &&
	       adds_up(row.added, alloc, units_of[VICTIM],
		       units_of[BYSTANDER]) &&
	       adds_up(row.removed, alloc + 1, units_of[VICTIM],
		       units_of[BYSTANDER]) &&
	       adds_up(row.added_calls, alloc, 1, 1) &&
	       adds_up(row.removed_calls, alloc + 1, 1, 1);
}

static const char *check_counts(const struct htally_recording *recording)
{
	if (!purpose_adds_up(recording, "objects", CALL_COUNT_ALLOC) ||
	    !purpose_adds_up(recording, "owned", CALL_LOCAL_ALLOC))
		return "a count is lost or torn";
	return NULL;
}

static const char *check_history(const struct htally_recording *recording)
{
	const struct htally_snapshot *snap;
	uint64_t last = 0, run = 0;

	for (size_t i = 0; (snap = htally_recording_history(recording, i));
	     i++) {
		const uint64_t sample =
			htally_snapshot_stat(snap, HTALLY_STAT_SAMPLE);
		const uint64_t digest = digest_of(snap);

		if (sample <= last || sample > ledger->published + 1 ||
		    !stays(&digests[sample], digest) ||
		    (sample <= ledger->published &&
		     ledger->digests[sample] != digest))
			return "a snapshot is torn";
		run = sample == last + 1 ? run + 1 : 1;
		last = sample;
	}
	if (last < ledger->published || run < HISTORY)
		return "recent snapshots are missing";
	return NULL;
}

static uint64_t events_in(uint64_t calls[ACTORS][CALLS])
{
	uint64_t sum = 0;

	for (enum call call = CALL_GC_REQUEST; call <= CALL_GC_END_AS; call++)
		sum += calls[VICTIM][call] + calls[BYSTANDER][call];
	return sum;
}

static const char *check_events(const struct htally_recording *recording)
{
	const struct htally_event *event;
	uint64_t count = 0, all;

	for (; (event = htally_recording_event(recording, count)); count++)
		if (!event_is_whole(event))
			return "an event is torn";
	all = count + htally_recording_events_missing(recording);
	if (!count || all < events_in(ledger->ended) ||
	    all > events_in(ledger->begun))
		return "events kept and missing don't add up";
	return NULL;
}

static const char *check_crossings(const struct htally_recording *recording)
{
	const struct htally_crossing *last =
		htally_recording_crossing(recording, 0);
	const uint64_t total =
		htally_snapshot_stat(htally_recording_current(recording),
				     HTALLY_STAT_LIMIT_CROSSINGS);

	/* The ring has one slot, and only the victim can be in mid-call. */
	if (total - ledger->crossings > 1 ||
	    (last ? last->live != MAPPED || last->number < ledger->crossings ||
			     last->number > total :
		    total && total == ledger->crossings))
		return "a crossing is lost or torn";
	return NULL;
}

/* 0 unless the stack is whole, and each frame lies in a known module. */
static uint64_t digest_of_stack(const struct htally_recording *recording,
				const struct htally_site *site)
{
	struct htally_frame frames[DEPTH_MAX];
	const size_t depth =
		htally_site_frames(recording, site, frames, DEPTH_MAX);
	uint64_t digest = 0;

	for (size_t i = 0; i < depth && !site->cut; i++) {
		const struct htally_module *module = frames[i].module;

		if (!module || frames[i].address < module->start ||
		    frames[i].address >= module->end)
			return 0;
		digest = 31 * digest + frames[i].address;
	}
	return digest;
}

static bool site_is_whole(const struct htally_recording *recording,
			  const struct htally_site *site, enum actor actor)
{
	const uint64_t *begun = ledger->begun[actor];
	const uint64_t *ended = ledger->ended[actor];
	const uint64_t stack = digest_of_stack(recording, site);
	const double all = site->bytes[HTALLY_VIEW_ALLOCATED].value;
	const double live = site->bytes[HTALLY_VIEW_LIVE].value;
	const uint64_t least = ended[CALL_ALLOC_SAMPLE];
	const uint64_t most = begun[CALL_ALLOC_SAMPLE];

	return stack && stays(&stacks[actor], stack) &&
	       !strcmp(site->type, type_of[actor]) &&
	       !strcmp(site->purpose, "objects") &&
	       (site->samples == least || site->samples == most) &&
	       (all == (double)least * OBJECT_SIZE ||
		all == (double)most * OBJECT_SIZE) &&
	       (live == (double)(least - begun[CALL_FREE_SAMPLE]) *
				OBJECT_SIZE ||
		live == (double)(most - ended[CALL_FREE_SAMPLE]) * OBJECT_SIZE);
}

static bool resizes_add_up(const struct htally_site *site)
{
	const struct htally_site *slice;
	uint64_t victims = 0;

	for (size_t i = 0; (slice = htally_site_slice(site, i)); i++)
		if (!strcmp(slice->label, type_of[VICTIM]))
			victims += (uint64_t)slice->bytes[HTALLY_VIEW_ALLOCATED]
					   .value;
	return (victims == ledger->ended[VICTIM][CALL_RESIZE] * GROWTH ||
		victims == ledger->begun[VICTIM][CALL_RESIZE] * GROWTH) &&
	       adds_up((uint64_t)site->bytes[HTALLY_VIEW_ALLOCATED].value,
		       CALL_RESIZE, GROWTH, GROWTH);
}

static const char *check_profile(const struct htally_recording *recording)
{
	const struct htally_site *site;
	uint64_t samples = 0;

	for (size_t i = 0; (site = htally_recording_site(recording, i)); i++) {
		if (!strcmp(site->type, RESIZED_TYPE)) {
			if (!resizes_add_up(site))
				return "a resize is lost, or has another's label";
			continue;
		}
		if (!site_is_whole(recording, site,
				   strcmp(site->type, type_of[VICTIM]) ?
					   BYSTANDER :
					   VICTIM))
			return "a site is torn";
		samples += site->samples;
	}
	return adds_up(samples, CALL_ALLOC_SAMPLE, 1, 1) ? NULL :
							   "a sample is lost";
}

const char *reader_check(void)
{
	static const char *(*const checks[])(
		const struct htally_recording *) = {
		check_counts,	 check_history, check_events,
		check_crossings, check_profile,
	};
	struct htally_recording *recording;
	const char *fault = NULL;
	static char err[256];

	if (htally_recording_open(RECORDING, HTALLY_LOAD_ALL, &recording, err,
				  sizeof(err)))
		return err;
	for (size_t i = 0; !fault && i < COUNT_OF(checks); i++)
		fault = checks[i](recording);
	htally_recording_close(recording);
	return fault;
}

/* A snapshot can be read before its callback has noted what it should be. */
const char *reader_finish(void)
{
	for (size_t sample = 0; sample < SAMPLES_MAX; sample++)
		if (digests[sample] &&
		    digests[sample] != ledger->digests[sample])
			return "a snapshot is torn";
	return NULL;
}
