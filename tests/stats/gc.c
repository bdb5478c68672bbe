// SPDX-License-Identifier: MIT
/* GC events and their derived figures, against a model. */
#include <errno.h>
#include <string.h>

#include "lib/delay.h"
#include "tests/export/record/scratch.h"
#include "tests/lib/rng.h"
#include "tests/lib/threads.h"

#define CALLS 2000
#define CYCLES 3
#define THREADS 4
#define ROUNDS SCALED(20000)

/* What the host did. The model derives each figure by searching this log. */
static struct call {
	struct htally_event event;
	int cycle; /* which state it passed; 0 for NULL */
} calls[CALLS];

/* The last call of @kind before @end, or -1. */
static int last_before(int end, uint32_t kind)
{
	while (end-- && calls[end].event.kind != kind)
		;
	return end;
}

static uint64_t rises(int from, int to)
{
	uint64_t sum = 0;

	for (int i = from; i <= to; i++) {
		const uint64_t was = i ? calls[i - 1].event.reserved_pages : 0;

		if (calls[i].event.reserved_pages > was)
			sum += calls[i].event.reserved_pages - was;
	}
	return sum;
}

static void derive_start(int n)
{
	struct htally_event *event = &calls[n].event;
	const int start = last_before(n, HTALLY_EVENT_GC_START);
	const int end = last_before(n, HTALLY_EVENT_GC_END);
	const uint64_t ns =
		event->time_ns - (end < 0 ? 0 : calls[end].event.time_ns);

	event->cycle = 1 + (start < 0 ? 0 : calls[start].event.cycle);
	event->alloc_rate = ns ? rises(end + 1, n) * SEC / ns : 0;
	for (int i = n; i > start; i--)
		if (calls[i].event.kind == HTALLY_EVENT_GC_REQUEST)
			event->latency_ns =
				event->time_ns - calls[i].event.time_ns;
}

static void derive_end(int n)
{
	struct htally_event *event = &calls[n].event;

	for (int i = n - 1; i >= 0; i--) {
		const struct htally_event *other = &calls[i].event;

		if (calls[i].cycle != calls[n].cycle)
			continue;
		if (other->kind == HTALLY_EVENT_GC_END)
			return;
		if (other->kind != HTALLY_EVENT_GC_START)
			continue;
		event->cycle = other->cycle;
		event->pause_ns = event->time_ns - other->time_ns;
		if (other->reserved_pages > event->reserved_pages)
			event->reclaimed_pages =
				other->reserved_pages - event->reserved_pages;
		return;
	}
}

/* In any order, however wrong; half of the calls share their time. */
static void call_at_random(const struct fixture *fix, struct fake_clock *clock)
{
	struct htally_gc_cycle cycles[CYCLES] = { 0 };
	struct rng rng = rng_new(1);
	bool open[CYCLES] = { 0 };

	for (int n = 0; n < CALLS; n++) {
		const uint64_t reserved = rng_below(&rng, 1100);
		const uint64_t total = 1000 + rng_below(&rng, 3);
		const int which = (int)rng_below(&rng, CYCLES);
		struct htally_gc_cycle *cycle = which ? &cycles[which] : NULL;
		struct htally_event *event = &calls[n].event;

		if (rng_below(&rng, 2))
			fake_clock_advance(clock, rng_below(&rng, 10 * MSEC));
		calls[n].cycle = which;
		*event = (struct htally_event){
			.kind = 1 + rng_below(&rng, 4),
			.time_ns = clock->now,
			.reserved_pages = reserved,
			.total_pages = total,
			.space = "",
		};
		/* Those would nest, which gc-nested.c covers. */
		if (open[which] && event->kind == HTALLY_EVENT_GC_START)
			event->kind = HTALLY_EVENT_GC_END;
		if (event->kind == HTALLY_EVENT_GC_START)
			open[which] = true;
		if (event->kind == HTALLY_EVENT_GC_END)
			open[which] = false;
		if (event->kind == HTALLY_EVENT_GC_REQUEST) {
			event->space = which ? "heap" : "";
			if (which)
				strcpy(event->reason, "heap full");
			htally_gc_request(fix->tally, which ? fix->space : NULL,
					  which ? "heap full" : NULL, reserved,
					  total);
		} else if (event->kind == HTALLY_EVENT_GC_START) {
			htally_gc_start(fix->tally, cycle, reserved, total);
			derive_start(n);
		} else if (event->kind == HTALLY_EVENT_GC_END) {
			htally_gc_end(fix->tally, cycle, reserved, total);
			derive_end(n);
		} else {
			htally_gc_reserved(fix->tally, reserved, total);
		}
	}
}

static bool same_event(const struct htally_event *a,
		       const struct htally_event *b)
{
	return a && a->kind == b->kind && a->time_ns == b->time_ns &&
	       a->reserved_pages == b->reserved_pages &&
	       a->total_pages == b->total_pages && a->cycle == b->cycle &&
	       a->latency_ns == b->latency_ns &&
	       a->alloc_rate == b->alloc_rate && a->pause_ns == b->pause_ns &&
	       a->reclaimed_pages == b->reclaimed_pages &&
	       !strcmp(a->space, b->space) && !strcmp(a->reason, b->reason);
}

static void at_least(uint64_t *most, uint64_t value)
{
	*most = value > *most ? value : *most;
}

#define WANT(stat) want[HTALLY_STAT_GC_##stat]

static void check_totals(const struct htally_snapshot *snap)
{
	uint64_t want[HTALLY_STAT_GC_EVENTS_LOST + 1] = { 0 };

	for (int n = 0; n < CALLS; n++) {
		const struct htally_event *event = &calls[n].event;

		WANT(REQUESTS) += event->kind == HTALLY_EVENT_GC_REQUEST;
		WANT(STARTS) += event->kind == HTALLY_EVENT_GC_START;
		WANT(COLLECTIONS) += event->kind == HTALLY_EVENT_GC_END;
		WANT(RESERVED_PAGES) = event->reserved_pages;
		WANT(TOTAL_PAGES) = event->total_pages;
		WANT(RECLAIMED_PAGES) += event->reclaimed_pages;
		WANT(LATENCY_NS) += event->latency_ns;
		WANT(PAUSE_NS) += event->pause_ns;
		at_least(&WANT(PEAK_PAGES), event->reserved_pages);
		at_least(&WANT(LATENCY_MAX_NS), event->latency_ns);
		at_least(&WANT(PAUSE_MAX_NS), event->pause_ns);
		if (event->kind == HTALLY_EVENT_GC_START)
			WANT(ALLOC_RATE) = event->alloc_rate;
	}
	WANT(ALLOCATED_PAGES) = rises(0, CALLS - 1);
	if (WANT(TOTAL_PAGES) > WANT(RESERVED_PAGES))
		WANT(FREE_PAGES) = WANT(TOTAL_PAGES) - WANT(RESERVED_PAGES);
	for (uint32_t i = HTALLY_STAT_GC_REQUESTS; i < COUNT_OF(want); i++)
		tap_eq(htally_snapshot_stat(snap, i), want[i], "figure %u", i);
}

static void against_the_model(void)
{
	struct fake_clock clock = { 0 };
	const struct fixture fix =
		fixture_simple(&clock, "record=model,events=8000");
	struct htally_recording *recording;
	int n = 0;

	call_at_random(&fix, &clock);
	recording = load("model");
	while (n < CALLS && same_event(htally_recording_event(recording, n),
				       &calls[n].event))
		n++;
	tap_eq(n, CALLS,
	       "each event is the model's, in the order of the calls");
	tap_ok(!htally_recording_event(recording, CALLS) &&
		       !htally_recording_events_missing(recording),
	       "with none extra or missing");
	check_totals(htally_recording_current(recording));
	htally_recording_close(recording);
	htally_destroy(fix.tally);
}

/* With single spaces between fields. */
static const char *squeezed(const char *text)
{
	static char out[4096];
	size_t len = 0;

	for (; *text && len < sizeof(out) - 1; text++)
		if (*text != ' ' || text[1] != ' ')
			out[len++] = *text;
	out[len] = '\0';
	return out;
}

static void in_the_text(void)
{
	static const char *const lines[] = {
		"\ngc reserved-pages 110\n",
		"\ngc total-pages 100\n",
		"\ngc free-pages 0\n",
		"\ngc collections 1\n",
		"\ngc reclaimed-pages 10\n",
		"\ngc alloc-rate-pages-per-second 60\n",
		"\ngc latency 2.000000000\n",
		"\ngc pause 0.003000000\n",
	};
	struct fake_clock clock = { 0 };
	struct htally *tally = fixture_new(&clock, "");
	const char *text;

	tap_ok(!strstr(fixture_text(tally, HTALLY_FORMAT_TEXT), "\ngc"),
	       "a host without a collector has no gc lines");
	htally_gc_request(tally, NULL, NULL, 120, 100);
	fake_clock_advance(&clock, 2 * SEC);
	htally_gc_start(tally, NULL, 120, 100);
	fake_clock_advance(&clock, 3 * MSEC);
	htally_gc_end(tally, NULL, 110, 100);
	text = squeezed(fixture_text(tally, HTALLY_FORMAT_TEXT));
	for (size_t i = 0; i < COUNT_OF(lines); i++)
		tap_ok(strstr(text, lines[i]), "the text has %.*s",
		       (int)strlen(lines[i]) - 2, lines[i] + 1);
	htally_destroy(tally);
}

static void odd_arguments(void)
{
	struct fake_clock clock = { 0 };
	const struct fixture fix = fixture_simple(&clock, "record=odd");
	const struct fixture other = fixture_simple(NULL, "");
	struct htally_recording *recording;

	htally_gc_request(fix.tally, other.space,
			  "twenty-nine bytes, and then: \xe2\x82\xac", 1, 1);
	fake_clock_advance(&clock, 1);
	htally_gc_start(fix.tally, NULL, UINT64_MAX, 0);
	recording = load("odd");
	tap_str(htally_recording_event(recording, 0)->reason,
		"twenty-nine bytes, and then: ",
		"a long reason is cut between characters");
	tap_str(htally_recording_event(recording, 0)->space, "",
		"another instance's space has no name");
	tap_ok(htally_recording_event(recording, 1)->alloc_rate == UINT64_MAX,
	       "an absurd rate saturates");
	htally_recording_close(recording);
	htally_destroy(other.tally);
	htally_destroy(fix.tally);
}

static uint64_t count_kind(const struct htally_recording *recording,
			   uint32_t kind)
{
	const struct htally_event *event;
	uint64_t count = 0;

	for (size_t i = 0; (event = htally_recording_event(recording, i)); i++)
		count += event->kind == kind;
	return count;
}

static void flood(void)
{
	struct htally *tally = fixture_new(NULL, "record=flood,events=16");
	struct htally_recording *recording;

	htally_gc_end(tally, NULL, 1, 1);
	for (int i = 1; i <= 1000; i++)
		htally_gc_reserved(tally, i, 1);
	recording = load("flood");
	tap_eq(count_kind(recording, HTALLY_EVENT_GC_END), 1,
	       "a flood of changes pushes no collection out");
	tap_ok(htally_recording_event(recording, 4)->reserved_pages == 1000 &&
		       htally_recording_events_missing(recording) == 996,
	       "the newest are kept, and the rest counted");
	htally_recording_close(recording);
	htally_destroy(tally);
}

static struct htally *lapped;

/* As if other threads ran while this one was stopped in its slot. */
static void lap_the_writer(enum htally_delay_point point)
{
	struct htally_recording *recording;

	if (point != HTALLY_DELAY_EVENT)
		return;
	htally_delay_hook = NULL;
	for (int i = 0; i < 12; i++)
		htally_gc_end(lapped, NULL, 1, 1);
	recording = load("lapped");
	tap_ok(count_kind(recording, HTALLY_EVENT_GC_END) == 3 &&
		       htally_recording_events_missing(recording) == 10,
	       "a stopped writer holds up no writer and no reader");
	htally_recording_close(recording);
}

static void stopped_writer(void)
{
	lapped = fixture_new(NULL, "record=lapped,events=4");
	htally_delay_hook = lap_the_writer;
	htally_gc_request(lapped, NULL, "slow", 1, 1);
	tap_eq(fixture_stat(lapped, HTALLY_STAT_GC_EVENTS_LOST), 3,
	       "each lap loses one event");
	tap_eq(fixture_stat(lapped, HTALLY_STAT_GC_COLLECTIONS), 12,
	       "but the totals have them all");
	htally_destroy(lapped);
}

static uint64_t finished;

static void *collect_often(void *tally)
{
	struct htally_gc_cycle cycle;

	for (uint64_t i = 10; i < 10 + ROUNDS; i++) {
		htally_gc_start(tally, &cycle, i, ~i);
		htally_gc_end(tally, &cycle, i - 7, ~(i - 7));
	}
	shared_add(&finished, 1);
	return NULL;
}

static void many_threads(void)
{
	struct htally *tally = fixture_new(NULL, "record=threads,events=64");
	const struct team team = team_start(THREADS, collect_often, tally);
	const struct htally_event *event;
	int torn = 0;

	for (bool last = false; !last;) {
		struct htally_recording *recording;

		last = shared_get(&finished) == THREADS;
		recording = load("threads");
		for (size_t i = 0;
		     (event = htally_recording_event(recording, i)); i++)
			torn += event->total_pages != ~event->reserved_pages;
		htally_recording_close(recording);
	}
	team_join(&team);
	tap_eq(torn, 0, "overlapping collections tear no event");
	tap_eq(fixture_stat(tally, HTALLY_STAT_GC_RECLAIMED_PAGES),
	       INT64_C(7) * THREADS * ROUNDS,
	       "and each end finds its own start");
	htally_destroy(tally);
}

#ifndef SANITIZED
static struct htally_gc_kind *kind;

static int call_each(void *arg)
{
	const struct fixture *fix = arg;

	errno = EXDEV;
	htally_gc_reserved(fix->tally, 1, 2);
	htally_gc_request(fix->tally, fix->space, "why", 1, 2);
	htally_gc_start(fix->tally, NULL, 1, 2);
	htally_gc_allocated(fix->tally, 5000);
	htally_gc_start_as(fix->tally, NULL, kind, 1, 2);
	htally_gc_end_as(fix->tally, NULL, NULL, 7, 1, 2);
	htally_gc_end(fix->tally, NULL, 1, 2);
	return errno != EXDEV;
}

static void sealed(void)
{
	struct fixture fix = fixture_simple(NULL, "");

	tap_require(!htally_gc_kind_add(fix.tally, "minor", &kind));
	child_check_sealed(call_each, &fix,
			   "the calls make no system call, and keep errno");
	htally_destroy(fix.tally);
}
#else
static void sealed(void)
{
	tap_skip("sanitizers make system calls");
}
#endif

int main(void)
{
	scratch_enter();
	against_the_model();
	in_the_text();
	odd_arguments();
	flood();
	stopped_writer();
	many_threads();
	sealed();
	return tap_done();
}
