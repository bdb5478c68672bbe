// SPDX-License-Identifier: MIT
/* What the watched windows did not show, in words. */
#include <inttypes.h>
#include <math.h>

#include "lib/clock.h"
#include "tools/pages/pins.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"

#define SIZE(bytes) human_size(bytes).text
#define WINDOWS_MIN 16
/* By default, only a lack of room leaves fewer than one window in so many. */
#define THINNED 64
/* A smaller share of the heap is not worth a sentence. */
#define SHARE_MIN 0.02

static void doubt(struct pins *pins, char *text)
{
	pins->doubts = cli_grow(pins->doubts, pins->doubt_count,
				sizeof(*pins->doubts));
	pins->doubts[pins->doubt_count++] = text;
}

bool pins_are_too_few(const struct pins *pins)
{
	return !pins_are_whole(pins) && pins->windows < WINDOWS_MIN;
}

static void doubt_windows(struct pins *pins)
{
	const struct htally_loaded_pins *loaded = pins->loaded;

	if (pins_are_too_few(pins))
		doubt(pins,
		      cli_format(
			      "Too few of the watched windows are in use to tell who pins pages: %" PRIu64
			      ". %s",
			      pins->windows,
			      loaded->one_in > THINNED ?
				      "They were thinned when the heap was larger, or the disk full; the option pin-space gives them more room." :
				      "For a heap this small, the option pins=all watches every one."));
	if (loaded->windows_inherited)
		doubt(pins,
		      cli_format(
			      "Windows that hold objects from before the fork are left out: %" PRIu64
			      ". The parent's recording has those objects.",
			      loaded->windows_inherited));
	if (loaded->objects_lost)
		doubt(pins,
		      cli_format(
			      "The recording had no room for %" PRIu64
			      " of the objects, so their pages may seem emptier than they are.",
			      loaded->objects_lost));
}

static void doubt_residency(struct pins *pins, const struct target *target)
{
	const struct htally_loaded_pins *loaded = pins->loaded;
	const uint64_t now_ns =
		target_is_running(target) ?
			htally_sub_saturating(htally_system_ns(CLOCK_REALTIME),
					      target_host(target)->started_ns) :
			htally_snapshot_stat(&target->recording->current,
					     HTALLY_STAT_TIME_NS);
	const uint64_t age_ns = htally_sub_saturating(now_ns, loaded->read_ns);

	if (pins->lowered_to)
		doubt(pins,
		      cli_format(
			      "RSS was last read as %s, which is less than the windows show, so the figures are lowered to fit it.",
			      SIZE(pins->lowered_to)));
	if (!loaded->read_ns) {
		doubt(pins,
		      cli_format(
			      "Which pages are resident was never read, so all that were used count as resident."));
		return;
	}
	if (age_ns > 2 * NS_PER_S)
		doubt(pins,
		      cli_format(
			      "Which pages are resident was last read %s %s.",
			      human_time(age_ns).text,
			      target_is_running(target) ?
				      "ago" :
				      "before the recording ends"));
	if (loaded->windows_unread)
		doubt(pins,
		      cli_format(
			      "%" PRIu64 " of the %" PRIu64
			      " windows are newer than the last reading of what is resident, so the pages that they used count as resident.",
			      loaded->windows_unread, loaded->windows));
}

static void doubt_stacks(struct pins *pins)
{
	const struct analysis *analysis = &pins->by_stack;
	const double least = SHARE_MIN * (double)analysis->total.bytes;
	double hot = 0, none = 0;

	for (size_t i = 0; i < analysis->type_count; i++) {
		const struct page_type *type = &analysis->types[i];
		const enum htally_pin_stack kind = pins->stacks[type->id].kind;
		const double bytes = (double)type->live_bytes + type->waste;

		hot += kind == HTALLY_PIN_HOT ? bytes : 0;
		none += kind == HTALLY_PIN_NONE ? bytes : 0;
	}
	if (hot > least)
		doubt(pins,
		      cli_format(
			      "For %s of the pages only the allocator's caller is known: their windows were too busy for stacks to be walked. The option budget=off walks them all, at a cost in time.",
			      SIZE(hot)));
	if (none > least)
		doubt(pins,
		      cli_format(
			      "For %s of the pages no stack is known: there was no room for it, or no way to walk it.",
			      SIZE(none)));
}

static void doubt_live(struct pins *pins)
{
	const struct analysis *analysis = &pins->by_function;
	const double live = (double)analysis->total.live_bytes;
	double nameless = live;

	for (size_t i = 0; i < analysis->type_count; i++)
		nameless -= (double)analysis->types[i].live_bytes;
	if (isfinite(pins->counted) && pins->counted - live > SHARE_MIN * live)
		doubt(pins,
		      cli_format(
			      "The counters have %s live. The %s of it that is not shown was never written to, or is not resident.",
			      SIZE(pins->counted), SIZE(pins->counted - live)));
	if (nameless > SHARE_MIN * live && !pins_are_too_few(pins))
		doubt(pins,
		      cli_format(
			      "%s of what is live has no function: the watched windows held none of it.",
			      SIZE(nameless)));
}

void pins_find_doubts(struct pins *pins, const struct target *target)
{
	doubt_windows(pins);
	doubt_residency(pins, target);
	doubt_stacks(pins);
	doubt_live(pins);
}
