// SPDX-License-Identifier: MIT
/*
 * GC events. JVMTI tells only that a pause begins and ends. What ran in it, and
 * why, shows afterwards in jstat's counters, so all is reported at its end. One
 * pause may hold several collections, as when a young one fails, or none.
 */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "hosts/jvm/hotspot.h"
#include "hosts/jvm/jvm.h"

#define NS_PER_SECOND 1000000000
#define DEFAULT_PAGE_BYTES 4096

/* In the order of the JVM's numbers, which is also that in which they run. */
enum {
	YOUNG,
	FULL,
	CONCURRENT,
	COLLECTORS
};

struct collector {
	struct htally_gc_kind *kind;
	const int64_t *runs, *ticks; /* on Linux, a tick is a nanosecond */
	int64_t runs_before, ticks_before;
};

/* After the start, only the thread that pauses the JVM uses these. */
static struct collector collectors[COLLECTORS];
static const char *cause, *last_cause; /* NULL if there are no counters */
static uint64_t page_bytes, total_pages;
static uint64_t began_ns;

static const int64_t *counter_of(int collector, const char *field)
{
	char name[64];

	snprintf(name, sizeof(name), "sun.gc.collector.%d.%s", collector,
		 field);
	return hotspot_counter(name);
}

static bool find_collector(int number)
{
	static const char *const names[COLLECTORS] = { "young", "full",
						       "concurrent" };
	struct collector *collector = &collectors[number];

	collector->runs = counter_of(number, "invocations");
	collector->ticks = counter_of(number, "time");
	return collector->runs && collector->ticks &&
	       !htally_gc_kind_add(jvm.tally, names[number], &collector->kind);
}

/* Not as a pause begins: by then G1 has counted some kinds of run already. */
static void note_counters(void)
{
	for (int i = 0; i < COLLECTORS; i++) {
		struct collector *collector = &collectors[i];

		if (!collector->kind)
			continue;
		collector->runs_before = *collector->runs;
		collector->ticks_before = *collector->ticks;
	}
}

bool pauses_start(bool has_pools)
{
	page_bytes = jvm.opts.gc_page_bytes ?: DEFAULT_PAGE_BYTES;
	total_pages = (uint64_t)hotspot_memory.max() / page_bytes;
	if (!has_pools || !find_collector(YOUNG) || !find_collector(FULL))
		return false;
	find_collector(CONCURRENT);
	note_counters();
	last_cause = hotspot_counter("sun.gc.lastCause");
	cause = last_cause ? hotspot_counter("sun.gc.cause") : NULL;
	return cause;
}

/* Some collectors have put the cause away by the end of the pause. */
static const char *reason(void)
{
	return strcmp(cause, "No GC") != 0 ? cause : last_cause;
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void pauses_begin(void)
{
	began_ns = now_ns();
	heap_pause_begin();
}

static void report_one(const struct htally_gc_kind *kind, uint64_t pause_ns,
		       uint64_t before, uint64_t after)
{
	htally_gc_start_as(jvm.tally, NULL, kind, before / page_bytes,
			   total_pages);
	htally_gc_end_as(jvm.tally, NULL, kind, pause_ns, after / page_bytes,
			 total_pages);
}

static int64_t runs_of(const struct collector *collector)
{
	return collector->kind ? *collector->runs - collector->runs_before : 0;
}

/*
 * Sizes are known only for the pause, so its last collection gets all that it
 * freed. That one's timer may still be running, so it also gets the time left.
 */
static void report_collections(const struct heap_pause *pause, uint64_t ns)
{
	int64_t left = 0;

	for (int i = 0; i < COLLECTORS; i++)
		left += runs_of(&collectors[i]);
	for (int i = 0; i < COLLECTORS; i++) {
		const struct collector *collector = &collectors[i];
		const int64_t runs = runs_of(collector);

		for (int64_t run = 0; run < runs; run++) {
			const int64_t ticks =
				*collector->ticks - collector->ticks_before;
			uint64_t own = (uint64_t)(ticks / runs);

			if (!--left || own > ns)
				own = ns;
			ns -= own;
			if (i != CONCURRENT)
				htally_gc_request(jvm.tally, NULL, reason(),
						  pause->before / page_bytes,
						  total_pages);
			report_one(collector->kind, own, pause->before,
				   left ? pause->before : pause->after);
		}
	}
}

static void report(const struct heap_pause *pause)
{
	const uint64_t ns = now_ns() - began_ns;

	if (cause)
		report_collections(pause, ns);
	else
		report_one(NULL, ns, pause->before, pause->after);
}

void pauses_end(void)
{
	heap_pause_end(report);
	note_counters();
}
