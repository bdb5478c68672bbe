// SPDX-License-Identifier: MIT
/* How much of RSS the heap explains, and what the rest is. */
#include <math.h>

#include "export/read/mappings.h"
#include "hosts/preload/launch.h"
#include "tools/explain/evidence.h"
#include "tools/profile/exact.h"

/* Any process has a few MiB of code and stacks, which is no finding. */
#define GAP_MIN (16 << 20)
/* A reading and a snapshot are never of quite the same moment. */
#define GAP_SLACK_PART 8
#define GAP_SLACK_MIN (1 << 20)

struct resident {
	size_t point;
	double rss;
	double used;
	double gap;
	double most; /* that the heap may have been */
	double room; /* of the gap, what a collector may be keeping free */
};

static double gauge_at(const struct evidence *evidence, const char *name,
		       size_t point)
{
	const int64_t id = gauge_id(evidence->recording, name);

	return id < 0 ? 0 :
			(double)point_units(&evidence->past.points[point],
					    (uint32_t)id);
}

/* A collector keeps several times its live bytes mapped, so as to collect less. */
static double room_at(const struct evidence *evidence, size_t point)
{
	const struct htally_recording *recording = evidence->recording;
	double room = 0;

	if (!evidence->usage.counted || !htally_recording_survivors(recording))
		return 0;
	for (uint32_t id = 0; id < recording->name_count; id++) {
		const struct htally_name *name = &recording->names[id];
		const double bytes = point_bytes(
			recording, &evidence->past.points[point], id);

		if ((name->kind != HTALLY_ROW_MAPPED &&
		     name->kind != HTALLY_ROW_PURPOSE) ||
		    htally_snapshot_nested(&recording->current, id) ||
		    !strcmp(recording->names[name->space].text, "malloc"))
			continue;
		room += name->kind == HTALLY_ROW_MAPPED ? bytes : -bytes;
	}
	return MAX_OF(room, 0);
}

static void say_room(struct finding *finding, const struct resident *at)
{
	if (at->room > at->gap / 4)
		finding_say(
			finding,
			" Up to %s is free room that the collector keeps; a lower limit on its heap, as by -Xmx, bounds that.",
			SIZE(at->room));
}

static struct resident resident_at(const struct evidence *evidence,
				   size_t point)
{
	const double rss = gauge_at(evidence, LAUNCH_GAUGE_RSS, point);
	const double used = MAX_OF(evidence->used.values[point], 0);
	const double gap = MAX_OF(rss - used, 0);

	return (struct resident){ point,
				  rss,
				  used,
				  gap,
				  used + evidence->more.values[point],
				  MIN_OF(room_at(evidence, point), gap) };
}

static bool is_most(const struct resident *at)
{
	return at->gap - at->room >= GAP_MIN &&
	       at->rss - at->room > 2 * at->most;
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

	if (most - at->used > part / 2)
		finding_say(finding, " The heap was %s %s.", SIZE(most),
			    evidence_when(evidence, top).text);
	else
		finding_say(
			finding,
			" The heap never held that much, so it lies outside.");
}

/* With no account of that moment, the gauges still tell of three kinds. */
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

static const struct statement *keep(struct evidence *evidence,
				    const struct account *account)
{
	struct findings *findings = evidence->findings;

	findings->accounts =
		cli_grow(findings->accounts, findings->account_count,
			 sizeof(*findings->accounts));
	statement_make(&findings->accounts[findings->account_count], account,
		       evidence->target, &evidence->profile);
	return &findings->accounts[findings->account_count++];
}

static double gap_of(const struct account *account)
{
	return (double)(account->rss - account->parts[ACCOUNT_LIVE]);
}

/* Whether a reading has about the gap that is to be explained, and no other. */
static bool tells_of(const struct account *account, const struct resident *at)
{
	return fabs(gap_of(account) - at->gap) <=
	       MAX_OF(at->gap / GAP_SLACK_PART, GAP_SLACK_MIN);
}

/* Adds the latest to the findings. Returns the one to cite, or NULL. */
static const struct statement *find_account(struct evidence *evidence,
					    const struct resident *at)
{
	const bool last = at->point + 1 == evidence->past.count;
	const struct statement *latest;
	struct account account;
	bool read;

	if (!evidence->recording->mappings)
		return NULL;
	read = account_read(&account, evidence->target);
	latest = keep(evidence, read ? &account : NULL);
	if (!read || account.split == ACCOUNT_SPLIT_NONE)
		return NULL;
	if ((last && account.age_ns <= STATEMENT_FRESH_NS &&
	     !account.cut_short) ||
	    tells_of(&account, at))
		return latest;
	if (is_most(at) && account_read_widest(&account, evidence->target) &&
	    gap_of(&account) > at->gap / 2)
		return account.time_ns == latest->account.time_ns ?
			       latest :
			       keep(evidence, &account);
	return NULL;
}

static void lead(struct finding *finding, struct evidence *evidence,
		 const struct resident *at)
{
	say_trend(finding, evidence, at);
	evidence->outside = at->gap;
	evidence->findings->about_the_end =
		at->point + 1 == evidence->past.count;
}

static void suggest_pmap(struct finding *finding,
			 const struct evidence *evidence)
{
	if (target_is_running(evidence->target) && evidence->target->pid)
		finding_say(finding, " Next: pmap -x %d",
			    evidence->target->pid);
	else
		finding_say(finding, " Next: pmap -x PID, while it runs");
}

static void find_by_account(struct evidence *evidence,
			    const struct statement *statement, size_t point)
{
	const struct account *account = &statement->account;
	const double live = (double)account->parts[ACCOUNT_LIVE];
	const struct resident at = {
		point,
		(double)account->rss,
		live,
		gap_of(account),
		live,
		MIN_OF(room_at(evidence, point), (double)account->parts[ACCOUNT_KEPT])
	};
	const double unwritten = evidence->used.values[point] - live;
	struct finding *finding =
		finding_add(evidence->findings, "resident",
			    is_most(&at) ? RANK_LEADING : RANK_DETAIL, at.gap);
	enum account_part part;

	finding_say(finding, "Of %s resident %s, %s explain %s%s (%.0f%%).",
		    SIZE(at.rss), statement->when,
		    evidence->usage.counted ? "the counters" : "samples",
		    evidence->usage.counted ? "" : "about ", SIZE(live),
		    100 * live / MAX_OF(at.rss, 1));
	if (unwritten > MAX_OF(live / 8, GAP_SLACK_MIN) &&
	    account->age_ns <= STATEMENT_FRESH_NS && !account->cut_short &&
	    point + 1 == evidence->past.count)
		finding_say(
			finding,
			" Another %s is live, but was never written to, or is not resident.",
			SIZE(unwritten));
	part = finding_say_largest(finding, statement, is_most(&at));
	say_room(finding, &at);
	if (!is_most(&at))
		return;
	lead(finding, evidence, &at);
	if (part == ACCOUNT_UNEXPLAINED)
		suggest_pmap(finding, evidence);
	else if (part == ACCOUNT_PINNED)
		finding_say(finding, " Next: heaptally pages %s",
			    evidence->operand);
}

static void find_by_gauges(struct evidence *evidence, const struct resident at)
{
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
	say_room(finding, &at);
	if (!is_most(&at))
		return;
	lead(finding, evidence, &at);
	suggest_pmap(finding, evidence);
}

void find_resident(struct evidence *evidence)
{
	const struct resident at = choose(evidence);
	const struct statement *statement = find_account(evidence, &at);

	if (statement)
		find_by_account(evidence, statement, at.point);
	else
		find_by_gauges(evidence, at);
}

/* The finding may be about the peak, if the heap was freed just before the end. */
void find_kept(struct evidence *evidence)
{
	struct findings *findings = evidence->findings;
	const struct statement *latest = findings->accounts;

	if (!findings->account_count || !latest->read ||
	    !account_keeps_much(&latest->account) ||
	    findings_have_said(findings, latest->advice))
		return;
	for (size_t i = 0; i < findings->count; i++)
		if (!strcmp(findings->items[i].kind, "resident") &&
		    !strstr(findings->items[i].text, " Next: "))
			finding_say(
				&findings->items[i],
				" Of the %s resident %s, %s is free but kept. %s",
				SIZE((double)latest->account.rss), latest->when,
				SIZE((double)latest->account
					     .parts[ACCOUNT_KEPT]),
				latest->advice);
}
