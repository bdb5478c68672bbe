// SPDX-License-Identifier: MIT
/*
 * The process's memory as the kernel sees it. An allocator's own mmap() calls
 * can't be interposed, and asking it takes its locks, so /proc is read.
 */
#include "hosts/preload/internal.h"

#include <errno.h>
#include <string.h>
#include <time.h>

/* An early reading needs allocations of at least this much. */
#define EARLY_BYTES_MIN (UINT64_C(256) << 10)
/* Those that find no new high are rationed: so many in each window. */
#define IDLE_READS_MAX 2
#define WINDOW_NS 50000000
/* But a block this large, and larger than all before it, is sure to find one. */
#define LARGE_BYTES (4 << 20)
/* A reading takes tens of microseconds: too long for each of the first periods. */
#define RATION_NS 10000000

#define load(word) __atomic_load_n(word, __ATOMIC_RELAXED)
#define store(word, value) __atomic_store_n(word, value, __ATOMIC_RELAXED)

static struct htally_gauge *gauges[LAUNCH_GAUGES];
static struct htally_space *space;
static uint32_t periods;
static uint64_t offered; /* bytes since the last reading */
static uint64_t mapped;
static uint64_t elsewhere; /* the part of that which other spaces show */
static bool rationed;
static uint64_t rss, first_rss;
static bool fresh;   /* the account has not been told of that */
static bool unknown; /* the gauges have been set to say so */

/* Whoever sets this owns what follows. */
static bool reading;
static char status[LAUNCH_STATUS_SIZE];
static uint64_t values[LAUNCH_GAUGES];
static uint64_t highest;
static uint64_t fullest; /* the most that the samples stood for at a reading */
static uint64_t read_at;
static uint64_t window;
static uint32_t idle_reads;

static void set_mapped(uint64_t bytes, uint64_t others)
{
	if (space)
		htally_mapped_set(space, bytes > others ? bytes - others : 0);
	store(&mapped, bytes);
}

/* The kernel's peak comes from approximate counters, and can fall a little. */
static void set_gauge(size_t i)
{
	uint64_t value;

	if (!launch_status_value(status, launch_gauges[i].field, &value) ||
	    (launch_gauges[i].peak && value <= values[i]))
		return;
	values[i] = value;
	htally_gauge_set(gauges[i], (int64_t)value);
}

/* Only once, since `heaptally run` may go on to set the gauges from outside. */
static void set_unknown(void)
{
	if (__atomic_exchange_n(&unknown, true, __ATOMIC_RELAXED))
		return;
	for (size_t i = 0; i < LAUNCH_GAUGES; i++)
		htally_gauge_set(gauges[i], LAUNCH_UNKNOWN);
	memset(values, 0, sizeof(values));
	set_mapped(0, 0);
}

static void read_gauges(void)
{
	const uint64_t own_bytes = preload_own_bytes(true);
	const uint64_t others = load(&elsewhere);
	uint64_t data, resident;

	if (!launch_status_read(PRELOAD_STATUS, status) ||
	    !launch_status_value(status, "\nVmData:", &data)) {
		set_unknown();
		return;
	}
	store(&unknown, false);
	for (size_t i = 0; i < LAUNCH_GAUGES; i++)
		set_gauge(i);
	if (launch_status_value(status, "\nVmRSS:", &resident)) {
		store(&rss, resident);
		store(&first_rss, load(&first_rss) ?: resident);
		store(&fresh, true);
	}
	/* If not, another thread has just mapped or unmapped some of ours. */
	if (data > own_bytes && own_bytes == preload_own_bytes(true) &&
	    others == load(&elsewhere))
		set_mapped(data - own_bytes, others);
}

static uint64_t coarse_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static bool may_read(size_t block, uint64_t live, uint64_t now)
{
	if (!block)
		return !load(&rationed) || now - read_at >= RATION_NS;
	if (now / WINDOW_NS != window)
		idle_reads = 0;
	window = now / WINDOW_NS;
	/* A heap can be fuller than ever only so often. */
	return idle_reads < IDLE_READS_MAX || live > fullest ||
	       (block > highest && block >= LARGE_BYTES);
}

/* @block is 0 for a period; or what was just allocated, for an early reading. */
static void refresh(size_t block)
{
	const int saved = errno;
	const uint64_t now = coarse_ns();
	const uint64_t live = block ? htally_sampled_live(preload_latest) : 0;

	/*
	 * [reading] Pairs with the release below. Without it we could work from
	 * the totals before the last reading, and count a change twice.
	 * arm64: SWPA.
	 */
	if (__atomic_test_and_set(&reading, __ATOMIC_ACQUIRE))
		return;
	if (may_read(block, live, now)) {
		read_at = now;
		store(&offered, 0);
		read_gauges();
		idle_reads += block && mapped <= highest;
		preload_title_refresh(mapped);
		highest = mapped > highest ? mapped : highest;
		fullest = live > fullest ? live : fullest;
	}
	/*
	 * [reading] Pairs with the acquire above, or the next reader could miss
	 * what we stored. arm64: STLR.
	 */
	__atomic_clear(&reading, __ATOMIC_RELEASE);
	errno = saved;
}

static void collect(void *ctx __attribute__((unused)),
		    void *arg __attribute__((unused)))
{
	__atomic_add_fetch(&periods, 1, __ATOMIC_RELAXED);
	refresh(0);
}

int preload_memory_start(struct htally *tally)
{
	int err = 0;

	unknown = false;
	reading = false;
	space = NULL;
	mapped = 0;
	highest = 0;
	fullest = 0;
	first_rss = 0;
	read_at = 0;
	memset(values, 0, sizeof(values));
	for (size_t i = 0; !err && i < LAUNCH_GAUGES; i++)
		err = htally_gauge_add(tally, launch_gauges[i].name,
				       &gauges[i]);
	return err ? err : htally_collect_add(tally, collect, NULL, NULL);
}

void preload_memory_ration(bool on)
{
	store(&rationed, on);
}

void preload_memory_end(void)
{
	store(&rationed, false);
	store(&unknown, false);
}

void preload_memory_account(bool stale)
{
	if (!preload_host.wraps_malloc)
		return;
	if (stale) {
		store(&rationed, false);
		/* From a snapshot, run can undo a store of its own that comes late. */
		if (!preload_is_watched_by_run() ||
		    !htally_sample(preload_latest, NULL))
			refresh(0);
	}
	preload_account_end((int64_t)(load(&rss) - load(&first_rss)));
}

void preload_map_process(struct htally_space *bytes)
{
	space = bytes;
}

void preload_map_elsewhere(int64_t change)
{
	__atomic_add_fetch(&elsewhere, (uint64_t)change, __ATOMIC_RELAXED);
}

void preload_poll(size_t bytes)
{
	uint64_t sum;

	if (!preload_tally)
		return;
	preload_reserve();
	__atomic_add_fetch(&offered, bytes, __ATOMIC_RELAXED);
	/* A snapshot that shares an earlier reading leaves the sum as it is. */
	htally_poll(preload_latest, NULL);
	sum = load(&offered);
	if (sum >= EARLY_BYTES_MIN && sum >= load(&mapped) / LAUNCH_MAPPED_LAG)
		refresh(bytes ?: 1);
	if (load(&fresh)) {
		store(&fresh, false);
		preload_account_poll(load(&rss));
	}
}

uint32_t preload_periods(void)
{
	return load(&periods);
}
