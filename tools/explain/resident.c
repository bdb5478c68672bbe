// SPDX-License-Identifier: MIT
/* How much of RSS the heap explains, and what the rest is. */
#include <math.h>

#include "hosts/preload/launch.h"
#include "tools/explain/evidence.h"
#include "tools/profile/exact.h"

/* Any process has a few MiB of code and stacks, which is no finding. */
#define GAP_MIN (16 << 20)
/* A thread seldom touches more of its stack. */
#define STACK_MAX (8 << 20)

struct resident {
	size_t point;
	double rss;
	double used;
	double gap;
	double most; /* that the heap may have been */
};

static double gauge_at(const struct evidence *evidence, const char *name,
		       size_t point)
{
	const int64_t id = gauge_id(evidence->recording, name);

	return id < 0 ? 0 :
			(double)point_units(&evidence->past.points[point],
					    (uint32_t)id);
}

static struct resident resident_at(const struct evidence *evidence,
				   size_t point)
{
	const double rss = gauge_at(evidence, LAUNCH_GAUGE_RSS, point);
	const double used = MAX_OF(evidence->used.values[point], 0);

	return (struct resident){ point, rss, used, MAX_OF(rss - used, 0),
				  used + evidence->more.values[point] };
}

static bool is_most(const struct resident *at)
{
	return at->gap >= GAP_MIN && at->rss > 2 * at->most;
}

static size_t fullest(const struct evidence *evidence, size_t last)
{
	size_t top = 0;

	for (size_t i = 1; i <= last; i++)
		if (evidence->used.values[i] > evidence->used.values[top])
			top = i;
	return top;
}

/* The end, unless RSS was far higher once, for a cause outside the heap. */
static struct resident choose(const struct evidence *evidence)
{
	const struct resident end = resident_at(evidence, evidence->end);
	const double most_used =
		evidence->used.values[fullest(evidence, evidence->end)];
	struct resident top = end;

	for (size_t i = 0; i < evidence->end; i++) {
		const struct resident at = resident_at(evidence, i);

		if (at.rss > top.rss)
			top = at;
	}
	return is_most(&top) && top.rss - most_used >
					MAX_OF(2 * end.gap, most_used) ?
		       top :
		       end;
}

static void say_anonymous(struct finding *finding,
			  const struct evidence *evidence,
			  const struct resident *at, double part)
{
	const size_t top = fullest(evidence, at->point);
	const double most = evidence->used.values[top];
	const double threads =
		gauge_at(evidence, LAUNCH_GAUGE_THREADS, at->point);

	if (most - at->used > part / 2) {
		finding_say(
			finding,
			" The heap was %s %s, so most likely the allocator keeps what was freed since, or survivors pin its pages.",
			SIZE(most), evidence_when(evidence, top).text);
		return;
	}
	finding_say(finding,
		    " The heap never held that much, so it lies outside: ");
	if (threads > 1 && threads * STACK_MAX > part)
		finding_say(finding, "the stacks of its %.0f threads, ",
			    threads);
	finding_say(finding, "mmap(), or another allocator.");
}

static void say_parts(struct finding *finding, const struct evidence *evidence,
		      const struct resident *at)
{
	const double anonymous =
		gauge_at(evidence, LAUNCH_GAUGE_RSS_ANON, at->point);
	const double files =
		gauge_at(evidence, LAUNCH_GAUGE_RSS_FILE, at->point);
	const double shared =
		gauge_at(evidence, LAUNCH_GAUGE_RSS_SHMEM, at->point);
	const double other = anonymous - at->used;
	const double largest = MAX_OF(other, MAX_OF(files, shared));

	if (!anonymous) {
		finding_say(
			finding,
			" This recording doesn't say of what kind the other %s is.",
			SIZE(at->gap));
		return;
	}
	finding_say(finding, " The largest part of the other %s is %s, %s.",
		    SIZE(at->gap),
		    largest == other ? "anonymous memory" :
		    largest == files ? "mapped files, such as code" :
				       "shared memory",
		    SIZE(MIN_OF(largest, at->gap)));
	if (largest == other && is_most(at))
		say_anonymous(finding, evidence, at, other);
	else if (is_most(at))
		finding_say(finding, " That lies outside the heap.");
}

static void say_trend(struct finding *finding, const struct evidence *evidence,
		      const struct resident *at)
{
	const struct series gap = series_new(&evidence->past);
	struct trend trend;

	for (size_t i = 0; i <= evidence->end; i++)
		gap.values[i] = resident_at(evidence, i).gap;
	trend = series_trend(&gap, evidence->end);
	if (trend.gain > at->gap / 4)
		finding_say(finding, " It kept growing, by %s/s.",
			    SIZE(trend.rate));
	series_free(&gap);
}

void find_resident(struct evidence *evidence)
{
	const struct resident at = choose(evidence);
	const char *source =
		evidence->usage.counted ? "the counters" : "samples";
	const struct human when = evidence_when(evidence, at.point);
	struct finding *finding;

	/* A reading may come before the program has written to a new block. */
	if (at.rss <= 0 || (!at.gap && at.point + 1 < evidence->past.count &&
			    usage_peak_rss(evidence->recording) >= at.used))
		return;
	finding =
		finding_add(evidence->findings, "resident",
			    is_most(&at) ? RANK_LEADING : RANK_DETAIL, at.gap);
	if (!at.gap) {
		finding_say(
			finding,
			"RSS was %s %s, and %s have %s live: some of that was never written to, or is not resident.",
			SIZE(at.rss), when.text, source, SIZE(at.used));
		return;
	}
	finding_say(finding, "Of %s resident %s, %s explain %s%s (%.0f%%).",
		    SIZE(at.rss), when.text, source,
		    evidence->usage.counted ? "" : "about ", SIZE(at.used),
		    100 * at.used / at.rss);
	if (at.most - at.used > at.gap / 2) {
		finding_say(
			finding,
			" That is uncertain: the heap may have been as much as %s of it.",
			SIZE(MIN_OF(at.most, at.rss)));
		finding_say_how_to_sample(finding, evidence, at.rss);
		return;
	}
	say_parts(finding, evidence, &at);
	if (!is_most(&at))
		return;
	say_trend(finding, evidence, &at);
	evidence->outside = at.gap;
	evidence->findings->about_the_end =
		at.point + 1 == evidence->past.count;
	if (evidence->target->pid &&
	    evidence->recording->host.state == HTALLY_HOST_LIVE)
		finding_say(finding, " Next: pmap -x %d",
			    evidence->target->pid);
	else
		finding_say(finding, " Next: pmap -x PID, while it runs");
}
