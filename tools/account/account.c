// SPDX-License-Identifier: MIT
/*
 * From a reading to the eight parts. The reading says exactly what the allocator
 * has resident. The counters and the pins only split that.
 */
#include "tools/account/account.h"

#include <math.h>

#include "export/read/mappings.h"
#include "export/read/pins.h"
#include "stats/mappings/look.h"

/* Two figures agree if they differ by less than this part, or by little at all. */
#define NOISE_PART 8
#define NOISE_BYTES (256 << 10)
/* Nor does an estimate that is within so many standard errors. */
#define NOISE_ERRORS 4
/* Of the watched windows, this part may be missing or in doubt. */
#define MISSED_PART 16
/* What is live is lowered only if so many windows' worth is not resident. */
#define ABSENT_WINDOWS 4

bool account_agree(double a, double b)
{
	return fabs(a - b) <= MAX_OF(MAX_OF(a, b) / NOISE_PART, NOISE_BYTES);
}

/* At worst, each watched window has all or nothing of what is estimated. */
static bool is_beyond_chance(uint64_t value, uint64_t other, uint64_t grain)
{
	return value > other && !account_agree((double)value, (double)other) &&
	       (double)(value - other) >
		       NOISE_ERRORS * sqrt((double)value * (double)grain);
}

bool account_can_use(const struct htally_loaded_pins *pins)
{
	return pins->windows_inherited <= pins->windows / MISSED_PART &&
	       pins->objects_lost <= pins->windows / MISSED_PART;
}

uint64_t account_grain(const struct htally_loaded_pins *pins)
{
	return pins->window_size * (pins->one_in - 1);
}

/* The windows are always up to date, so they fit only if the heap stood still. */
static bool pins_of(struct htally_pin_totals *totals, uint64_t *grain,
		    const struct htally_reading *reading,
		    const struct htally_recording *recording)
{
	struct htally_reading now = { 0 };

	*totals =
		(struct htally_pin_totals){ .live = reading->pinned_live,
					    .waste = reading->pinned_waste,
					    .absent = reading->pinned_absent };
	*grain = reading->pinned_grain;
	/* The windows see only malloc's heap, and the reading has both. */
	if (htally_spaces_are_apart(&recording->current))
		return false;
	if (reading->flags & HTALLY_READING_PINS)
		return true;
	htally_reading_count(&now, &recording->current);
	if (!recording->pins || !account_can_use(recording->pins) ||
	    reading->time_ns != recording->mappings->reading.time_ns ||
	    !account_agree((double)now.live, (double)reading->live))
		return false;
	*totals = htally_pins_totals(recording->pins);
	*grain = account_grain(recording->pins);
	return true;
}

static uint64_t take(uint64_t *from, uint64_t most)
{
	const uint64_t taken = MIN_OF(*from, most);

	*from -= taken;
	return taken;
}

static uint64_t resident_share(uint64_t live,
			       const struct htally_pin_totals *pins)
{
	return (uint64_t)((unsigned __int128)live * pins->live /
			  htally_add_saturating(pins->live, pins->absent));
}

static void split_heap(struct account *account,
		       const struct htally_recording *recording)
{
	const struct htally_reading *reading = account->reading;
	const bool counted = reading->flags & HTALLY_READING_COUNTED;
	uint64_t *parts = account->parts, *heap = &parts[ACCOUNT_KEPT];
	struct htally_pin_totals pins;
	uint64_t grain;
	const bool pinned = pins_of(&pins, &grain, reading, recording);
	const uint64_t held = htally_add_saturating(pins.live, pins.waste);
	uint64_t live = reading->live;

	account->split = pinned	 ? ACCOUNT_SPLIT_ALL :
			 counted ? ACCOUNT_SPLIT_LIVE :
				   ACCOUNT_SPLIT_NONE;
	/* A page that holds a block is the allocator's, whoever mapped it. */
	if (is_beyond_chance(held, *heap, grain))
		*heap += take(&parts[ACCOUNT_UNEXPLAINED], held - *heap);
	if (pinned && !counted)
		live = pins.live;
	else if (pinned && pins.absent &&
		 (pins.absent / ABSENT_WINDOWS > grain || live > *heap))
		live = resident_share(live, &pins);
	parts[ACCOUNT_LIVE] = take(heap, live);
	parts[ACCOUNT_PINNED] = take(heap, pins.waste);
}

static bool account_of(struct account *account,
		       const struct htally_reading *reading,
		       const struct htally_recording *recording)
{
	const uint64_t *of = reading->resident;

	if (!reading->check)
		return false;
	*account = (struct account){
		.rss = htally_reading_rss(reading),
		.parts = {
			[ACCOUNT_KEPT] = of[HTALLY_MAPPING_HEAP],
			[ACCOUNT_MAPPINGS] = of[HTALLY_MAPPING_ANONYMOUS] +
					     of[HTALLY_MAPPING_SHARED],
			[ACCOUNT_STACKS] = of[HTALLY_MAPPING_STACK],
			[ACCOUNT_FILES] = of[HTALLY_MAPPING_FILE] +
					  of[HTALLY_OWNER_IMAGES],
			[ACCOUNT_OURS] = of[HTALLY_MAPPING_OWN],
			[ACCOUNT_UNEXPLAINED] = of[HTALLY_OWNER_UNKNOWN],
		},
		.time_ns = reading->time_ns,
		.age_ns = htally_sub_saturating(
			htally_snapshot_stat(&recording->current,
					     HTALLY_STAT_TIME_NS),
			reading->time_ns),
		.cut_short = recording->host.state == HTALLY_HOST_DIED,
		.huge = reading->huge,
		.allocator = recording->mappings->allocator,
		.reading = reading,
	};
	split_heap(account, recording);
	return true;
}

bool account_read(struct account *account, const struct target *target)
{
	const struct htally_loaded_mappings *mappings =
		target->recording->mappings;

	*account = (struct account){ .allocator = "" };
	if (!mappings || !mappings->looked)
		account_look(target);
	return mappings &&
	       account_of(account, &mappings->reading, target->recording);
}

bool account_read_widest(struct account *account, const struct target *target)
{
	const struct htally_loaded_mappings *mappings =
		target->recording->mappings;

	return mappings &&
	       account_of(account, &mappings->widest, target->recording);
}
