// SPDX-License-Identifier: MIT
/* A recording's heap profile: its sites, moments and failures. */
#include "stress/torture/torture.h"

#include <string.h>

#include "export/read/profile.h"
#include "stats/profile/stacks.h"

#define DEPTH_MAX 128
/* Far above the truth, and far below a sum that went negative. */
#define BYTES_MAX 1e15

/* Only where each sample stands for just itself. */
static void check_grain(const struct htally_site *site, double bytes)
{
	expect(!this_round->sample_all || site->overflow || !*site->type ||
		       !((uint64_t)bytes %
			 type_grain((uint32_t)(site->type[0] - '0'))),
	       "a site has another's bytes");
}

/* Returns its type; or TYPES for an overflow site, or one that awaits types. */
static uint32_t check_site(const struct htally_recording *recording,
			   const struct htally_site *site)
{
	const uint32_t type = (uint32_t)(site->type[0] - '0');
	struct htally_frame frames[DEPTH_MAX];
	char name[NAME_SIZE];
	size_t depth;

	for (uint32_t view = 0; view <= HTALLY_VIEW_SURVIVED; view++)
		expect(htally_site_bytes(site, view).value < BYTES_MAX,
		       "a site's bytes went below zero");
	if (site->overflow || type >= TYPES) {
		expect(site->overflow || !*site->type, "a site's type is torn");
		return TYPES;
	}
	type_name(type, name);
	expect(!strcmp(site->type, name), "a site's type is torn");
	check_grain(site, site->bytes[HTALLY_VIEW_LIVE].value);
	check_grain(site, site->bytes[HTALLY_VIEW_ALLOCATED].value);
	check_grain(site, site->survived_bytes.value);
	depth = htally_site_frames(recording, site, frames, DEPTH_MAX);
	if (!depth || !frames[0].function)
		return type;
	expect(site->cut ? depth == (size_t)HTALLY_ROOM_FRAMES &&
				   depth < type_depth(type) :
			   depth == type_depth(type),
	       "a stack has the wrong depth");
	for (size_t i = 0; i < depth; i++)
		expect(frames[i].function && frames[i].line == i &&
			       !strcmp(frames[i].function, name),
		       "a stack has a wrong frame");
	return type;
}

static void check_holder(const struct htally_loaded_profile *profile,
			 const struct htally_moment_holder *holder)
{
	size_t low = 0, high = profile->site_count;

	expect(holder->bytes && (double)holder->bytes < BYTES_MAX,
	       "a moment's holder has no bytes, or fewer");
	while (low < high) {
		const size_t middle = (low + high) / 2;
		const struct htally_loaded_site *site = &profile->sites[middle];

		if (site->number == holder->site && site->tag == holder->tag)
			check_grain(&site->site, (double)holder->bytes / 16);
		if (site->number < holder->site)
			low = middle + 1;
		else
			high = middle;
	}
}

static void check_moment(const struct htally_recording *recording,
			 const struct htally_moment *moment)
{
	struct htally_row pulse = { 0 };

	must(htally_snapshot_find(&recording->current, HTALLY_ROW_PURPOSE,
				  "heap", (char[]){ 'a' + COUNTER_PULSE, 0 },
				  &pulse));
	expect(pulse.id < moment->names && moment->live[pulse.id] >= 0 &&
		       moment->live[pulse.id] <= PULSE_MAX,
	       "a moment has invented memory");
	for (uint32_t i = 0; i < moment->holders; i++)
		check_holder(recording->profile,
			     &htally_moment_holders(moment)[i]);
	did(DEED_MOMENT);
}

static void check_failures(const struct htally_recording *recording,
			   bool settled)
{
	const struct htally_loaded_profile *profile = recording->profile;

	for (size_t i = 0; i < profile->failure_count; i++) {
		const struct htally_loaded_failure *failure =
			&profile->failures[i];

		/* It was replaced as we read. */
		if (!*failure->site.site.type && !settled)
			continue;
		expect(failure->size ==
			       type_grain(check_site(recording,
						     &failure->site.site)),
		       "a failure has another's size");
		did(DEED_FAILURE);
	}
	if (settled)
		expect(profile->failed - this_round->failures <=
				       this_round->handlers_failures &&
			       profile->failure_count ==
				       MIN_OF(profile->failed,
					      HTALLY_FAILURES_KEPT),
		       "failures were lost, or made up");
}

static void add_truth(struct type_truth *sum, const struct type_truth *part)
{
	sum->samples += part->samples;
	sum->allocated += part->allocated;
	sum->live += part->live;
}

static void compare(const struct type_truth *got, const struct type_truth *want)
{
	expect(!memcmp(got, want, sizeof(*got)),
	       "the profile's samples, allocated and live are %" PRIu64
	       ", %" PRIu64 ", %" PRIu64 "; not %" PRIu64 ", %" PRIu64
	       ", %" PRIu64,
	       got->samples, got->allocated, got->live, want->samples,
	       want->allocated, want->live);
}

static struct type_truth figures_of(const struct htally_site *site)
{
	return (struct type_truth){
		site->samples,
		(uint64_t)(16 * site->bytes[HTALLY_VIEW_ALLOCATED].value),
		(uint64_t)(16 * site->bytes[HTALLY_VIEW_LIVE].value),
	};
}

static void check_labels(const struct htally_recording *recording, bool settled)
{
	struct type_truth got[LABELS + 1] = { 0 };
	const struct htally_site *site, *slice;

	for (size_t i = 0; (site = htally_recording_site(recording, i)); i++) {
		for (size_t n = 0; (slice = htally_site_slice(site, n)); n++) {
			const uint32_t label = label_named(slice->label);
			const struct type_truth part = figures_of(slice);

			expect(label <= LABELS &&
				       slice->bytes[HTALLY_VIEW_LIVE].value <
					       BYTES_MAX,
			       "a slice is torn");
			add_truth(&got[MIN_OF(label, LABELS)], &part);
			if (n)
				did(DEED_SLICE);
		}
	}
	for (uint32_t label = 0; settled && label < LABELS; label++) {
		const struct type_truth *want = &this_round->labels[label];

		expect(got[label].live <= want->live &&
			       got[label].allocated <= want->allocated,
		       "a label has more than it allocated");
		if (got[LABELS].samples == this_round->labels[LABELS].samples)
			compare(&got[label], want);
	}
}

static void check_sites(const struct htally_recording *recording, bool settled)
{
	struct type_truth types[TYPES + 1] = { 0 }, got = { 0 }, want = { 0 };
	const struct htally_site *site;

	for (size_t i = 0; (site = htally_recording_site(recording, i)); i++) {
		const struct type_truth part = figures_of(site);

		add_truth(&types[check_site(recording, site)], &part);
		add_truth(&got, &part);
		expect(!settled || site->overflow || *site->type ||
			       !(part.samples | part.allocated | part.live),
		       "a sample was left with no type");
		/* Each owner adds 2. */
		if (((const struct htally_loaded_site *)(const void *)site)
			    ->tag > 2)
			did(DEED_SPARE);
	}
	if (!settled)
		return;
	for (uint32_t type = 0; type < TYPES; type++) {
		add_truth(&want, &this_round->types[type]);
		expect(types[type].live <= this_round->types[type].live &&
			       types[type].allocated <=
				       this_round->types[type].allocated,
		       "a type has more than it allocated");
		if (!types[TYPES].samples)
			compare(&types[type], &this_round->types[type]);
	}
	compare(&got, &want);
	expect(stat_of(recording, HTALLY_STAT_ALLOC_SAMPLES) == want.samples &&
		       stat_of(recording, HTALLY_STAT_ALLOC_OVERFLOWS) ==
			       types[TYPES].samples &&
		       stat_of(recording, HTALLY_STAT_OUTLINE_SAMPLES) ==
			       this_round->outlines &&
		       stat_of(recording, HTALLY_STAT_SAMPLE) ==
			       this_round->samples,
	       "a total of samples differs from what the callbacks saw");
}

void check_profile(const struct htally_recording *recording, bool settled)
{
	const struct htally_loaded_profile *profile = recording->profile;

	check_sites(recording, settled);
	check_labels(recording, settled);
	if (!profile)
		return;
	for (size_t i = 0; i < profile->moment_count; i++)
		check_moment(recording, profile->moments[i]);
	if (profile->peak)
		check_moment(recording, profile->peak);
	check_failures(recording, settled);
}
