// SPDX-License-Identifier: MIT
/*
 * The table against a model of the kernel: an array of pages behind a lock.
 * Threads report outside that lock, as they do outside a system call.
 */
#include <heaptally/heaptally.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "export/read/mappings.h"
#include "stats/mappings/paint.h"
#include "tests/lib/rng.h"
#include "tests/lib/tap.h"
#include "tests/lib/threads.h"

#define PAGES 2048
#define UNIT 4096
#define BASE (UINT64_C(1) << 40)
#define THREADS 6

static struct htally *tally;
static char path[4096];

static pthread_mutex_t kernel = PTHREAD_MUTEX_INITIALIZER;
static uint8_t kinds[PAGES]; /* 0 where nothing is mapped */
/* Nobody may touch a page until the call that maps it has returned. */
static bool busy[PAGES];

static uint64_t streams, longest, rounds;

static const void *address_of(size_t page)
{
	return (const void *)(uintptr_t)(BASE + page * UNIT);
}

static void start(const char *options)
{
	struct htally_opts opts = HTALLY_OPTS_INIT;

	htally_destroy(tally);
	memset(kinds, 0, sizeof(kinds));
	tap_require(!htally_opts_parse(&opts, options, NULL, 0));
	snprintf(opts.record, sizeof(opts.record), "%s", path);
	tap_require(!htally_new(&opts, &tally));
}

static void dawdle(struct rng *rng)
{
	if (!rng_below(rng, 16))
		sched_yield();
}

/* Up to @count pages from @first that are the caller's to change. */
static size_t claim(size_t first, size_t count, bool mapped)
{
	size_t got = 0;

	pthread_mutex_lock(&kernel);
	while (got < count && first + got < PAGES && !busy[first + got] &&
	       !kinds[first + got] != mapped)
		busy[first + got++] = true;
	pthread_mutex_unlock(&kernel);
	return got;
}

static void set_pages(size_t first, size_t count, uint8_t kind)
{
	pthread_mutex_lock(&kernel);
	memset(kinds + first, kind, count);
	memset(busy + first, 0, count);
	pthread_mutex_unlock(&kernel);
}

static void map(struct rng *rng, size_t first, size_t count, bool fixed)
{
	const struct htally_mapping mapping = {
		.start = address_of(first),
		.size = count * UNIT,
		.kind = 1 + (uint32_t)rng_below(rng, HTALLY_MAPPING_OWN),
		.replaces = fixed,
	};

	dawdle(rng);
	htally_mapping_add(tally, &mapping);
	set_pages(first, count, (uint8_t)mapping.kind);
}

static void unmap(struct rng *rng, size_t first, size_t count)
{
	const uint64_t ticket = htally_unmap_begin(tally);

	set_pages(first, count, 0);
	dawdle(rng);
	htally_unmap_end(tally, ticket, address_of(first), count * UNIT);
}

static void *work(void *span)
{
	struct rng rng = rng_new(shared_add(&streams, 1));

	for (uint64_t i = 0; i < rounds; i++) {
		const uint64_t what = rng_below(&rng, 5);
		const size_t first = rng_below(&rng, (uintptr_t)span);
		const size_t count =
			claim(first, 1 + rng_below(&rng, longest), what >= 2);

		if (count && what < 3)
			map(&rng, first, count, what == 2);
		else if (count)
			unmap(&rng, first, count);
	}
	return NULL;
}

/* How many pages the recording has wrong. @lost receives its count of those. */
static size_t wrong_in_recording(uint64_t *lost)
{
	struct htally_recording *recording;
	const struct htally_loaded_mappings *loaded;
	struct htally_painter painter;
	struct htally_weighed *items;
	struct htally_painted span;
	uint8_t seen[PAGES] = { 0 };
	size_t wrong = 0;

	tap_require(!htally_recording_open(path, HTALLY_LOAD_PROFILE,
					   &recording, NULL, 0));
	loaded = recording->mappings;
	items = calloc(loaded->count + 1, sizeof(*items));
	tap_require(items);
	for (size_t i = 0; i < loaded->count; i++)
		items[i].record = loaded->records[i];
	painter = htally_paint(items, loaded->count);
	while (htally_paint_next(&painter, &span))
		memset(seen + (span.start - BASE) / UNIT,
		       (int)htally_mapping_kind(&span.item->record),
		       (span.end - span.start) / UNIT);
	for (size_t i = 0; i < PAGES; i++)
		wrong += seen[i] != kinds[i];
	*lost = loaded->lost;
	free(items);
	htally_recording_close(recording);
	return wrong;
}

static size_t wrong_by_lookup(void)
{
	size_t wrong = 0;

	for (size_t i = 0; i < PAGES; i++) {
		struct htally_mapping found = { 0 };

		htally_mapping_find(tally, address_of(i), &found);
		wrong += found.kind != kinds[i];
	}
	return wrong;
}

static void agree(const char *name, int threads, uintptr_t span, uint64_t most)
{
	size_t wrong = 0;
	uint64_t lost = 0;

	start("max-mappings=8192");
	longest = most;
	rounds = 1000;
	for (int i = 0; i < 20; i++) {
		const struct team team =
			team_start(threads, work, (void *)span);

		team_join(&team);
		wrong += wrong_in_recording(&lost) + wrong_by_lookup();
	}
	tap_eq((int64_t)wrong, 0, "%s: every page has its kind", name);
	tap_eq((int64_t)lost, 0, "%s: and none was lost", name);
}

static void late_report(void)
{
	struct rng rng = rng_new(0);
	uint64_t ticket, lost;

	start("max-mappings=16");
	map(&rng, 0, 8, false);
	ticket = htally_unmap_begin(tally);
	set_pages(0, 8, 0);
	map(&rng, 2, 3, false);
	htally_unmap_end(tally, ticket, address_of(0), (size_t)8 * UNIT);
	tap_eq((int64_t)wrong_in_recording(&lost), 0,
	       "a late unmapping spares what has been mapped there since");
	htally_unmap_end(tally, htally_unmap_begin(tally), address_of(2), 0);
	tap_eq((int64_t)wrong_in_recording(&lost), 0,
	       "a failed one spares all");
}

static void full_table(void)
{
	struct rng rng = rng_new(0);
	uint64_t lost;

	start("max-mappings=10");
	for (size_t i = 0; i < 13; i++)
		map(&rng, i, 1, false);
	tap_eq((int64_t)wrong_in_recording(&lost), 3,
	       "a full table misses some");
	tap_eq((int64_t)lost, 3, "and counts them");
	unmap(&rng, 0, 13);
	map(&rng, 5, 20, false);
	tap_eq((int64_t)wrong_in_recording(&lost), 0, "its room comes back");
}

int main(void)
{
	const char *dir = getenv("TMPDIR");
	int fd;

	snprintf(path, sizeof(path), "%s/mappings-XXXXXX", dir ? dir : "/tmp");
	fd = mkstemp(path);
	tap_require(fd >= 0);
	close(fd);
	unlink(path);
	agree("one thread", 1, PAGES, 24);
	agree("threads on few addresses", THREADS, 24, 12);
	agree("threads among many mappings", THREADS, PAGES, 24);
	agree("threads that cut large ones", THREADS, 256, 200);
	late_report();
	full_table();
	htally_destroy(tally);
	unlink(path);
	return tap_done();
}
