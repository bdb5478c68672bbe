// SPDX-License-Identifier: MIT
/*
 * record-grows, on a model of a disk: a page of the file can't even be read
 * until it has been reserved, and there are only so many to be had.
 */
#include <errno.h>
#include <heaptally/alloc.h>
#include <heaptally/gc.h>
#include <heaptally/profile.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/export/record/scratch.h"
#include "tests/lib/threads.h"

#define POPULATE_WRITE 23
#define GROWING                                                                \
	"sample-bytes=all,budget=off,seed=1,interval=20ms,history=20,"         \
	"timeline=8,max-purposes=4,max-spaces=1,max-sources=1,max-gauges=1,"   \
	"max-sites=512,stack-space=64K,string-space=256K,max-locals=200,"      \
	"max-live=8192,record=r.htr,record-grows=on"
#define STEPS 1000
#define SIZE 100
#define THREADS 8

static struct {
	bool modelled;
	bool old_kernel;
	bool asked;
	char *base;
	uint64_t pages; /* that have been taken */
	uint64_t limit;
	bool taken[1 << 16];
} disk;

static pthread_mutex_t disk_lock = PTHREAD_MUTEX_INITIALIZER;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker's names. */
int __real_madvise(void *address, size_t size, int advice);
int __wrap_madvise(void *address, size_t size, int advice);

static int populate(char *address, size_t size)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);

	for (char *at = address; at < address + size; at += page) {
		bool *taken = &disk.taken[(size_t)(at - disk.base) / page];

		if (!*taken && disk.pages == disk.limit)
			return EFAULT;
		disk.pages += !*taken;
		*taken = true;
		mprotect(at, page, PROT_READ | PROT_WRITE);
	}
	return 0;
}

int __wrap_madvise(void *address, size_t size, int advice)
{
	int cause;

	/* Only the file's mapping gets this advice. */
	if (advice == MADV_RANDOM && disk.modelled) {
		disk.base = address;
		return mprotect(address, size, PROT_NONE);
	}
	if (advice != POPULATE_WRITE)
		return __real_madvise(address, size, advice);
	pthread_mutex_lock(&disk_lock);
	disk.asked = true;
	cause = disk.old_kernel ? EINVAL : populate(address, size);
	pthread_mutex_unlock(&disk_lock);
	if (cause)
		errno = cause;
	return cause ? -1 : 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

static void new_disk(uint64_t limit)
{
	memset(&disk, 0, sizeof(disk));
	disk.modelled = limit;
	disk.limit = limit;
	unlink("r.htr");
}

struct job {
	struct fixture fix;
	struct fake_clock clock;
	bool reserves;
	uint64_t threads;
};

static void walk(struct htally_walk *stack, void *arg)
{
	const uint32_t step = *(uint32_t *)arg;
	char name[32];

	for (uint32_t depth = 0; depth <= step % 40; depth++) {
		snprintf(name, sizeof(name), "function_%u", step + depth);
		htally_walk_frame(stack, name, "file", depth);
	}
}

/* Fills every table: each step has a new stack, and many a row of their own. */
static void *work(void *arg)
{
	struct job *job = arg;
	struct htally *tally = job->fix.tally;
	const uint64_t self = shared_add(&job->threads, 1);
	struct htally_local locals[STEPS / 50];
	struct htally_thread thread;
	uint32_t step;

	htally_thread_init(&thread, tally);
	for (step = 0; step < STEPS; step++) {
		struct htally_local *local = &locals[step / 50];
		const struct htally_allocation allocation = {
			/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
			.address = (void *)(uintptr_t)(self << 24 | step << 8),
			.size = SIZE,
			.purpose = job->fix.purpose,
		};

		if (job->reserves)
			htally_reserve(tally, 4 * THREADS, THREADS);
		if (step % 50 == 0)
			htally_local_init(local, tally);
		htally_local_alloc(local, job->fix.purpose, SIZE);
		htally_thread_set_walker(&thread, step % 7 ? walk : NULL,
					 &step);
		htally_thread_set_label(
			&thread,
			htally_label(tally, step % 2 ? "odd" : "even"));
		htally_alloc_record(&thread, &allocation, HTALLY_SAMPLE_ALL);
		if (step % 300 == 0)
			htally_alloc_failed(&thread, &allocation);
		htally_gc_request(tally, NULL, "step", step, STEPS);
		htally_gc_reserved(tally, step, STEPS);
		fake_clock_advance(&job->clock, 20 * MSEC);
		htally_poll(tally, NULL);
	}
	return NULL;
}

static int keeps_going(void *arg)
{
	struct job *job = arg;

	work(job);
	return objects_in(fixture_snapshot(job->fix.tally)).live !=
	       (int64_t)job->threads * STEPS * SIZE;
}

struct outcome {
	int64_t counted, sampled;
	uint64_t sites, history, refused, lost;
};

static struct outcome outcome_of(struct job *job)
{
	const struct htally_snapshot *now;
	struct htally_recording *recording;
	const struct htally_site *site;
	struct outcome out = { 0 };

	htally_destroy(job->fix.tally);
	recording = load("r.htr");
	now = htally_recording_current(recording);
	out.counted = objects_in(now).live;
	for (; (site = htally_recording_site(recording, out.sites));
	     out.sites++)
		out.sampled += (int64_t)site->bytes[HTALLY_VIEW_LIVE].value;
	while (htally_recording_history(recording, out.history))
		out.history++;
	out.refused = htally_snapshot_stat(now, HTALLY_STAT_ROOM_REFUSED);
	out.lost = htally_snapshot_stat(now, HTALLY_STAT_DROPPED) +
		   htally_snapshot_stat(now, HTALLY_STAT_ALLOC_OVERFLOWS) +
		   htally_snapshot_stat(now, HTALLY_STAT_STRINGS_LOST) +
		   htally_snapshot_stat(now, HTALLY_STAT_LABELS_LOST) +
		   htally_snapshot_stat(now, HTALLY_STAT_GC_EVENTS_LOST);
	htally_recording_close(recording);
	return out;
}

static void start(struct job *job, uint64_t limit)
{
	new_disk(limit);
	*job = (struct job){ .reserves = true };
	job->fix = fixture_simple(&job->clock, GROWING);
}

static bool adds_up(struct outcome got, int64_t threads)
{
	return got.counted == threads * STEPS * SIZE &&
	       got.sampled == got.counted;
}

static void test_short_disks(uint64_t first, uint64_t all)
{
	uint32_t wrong = 0, silent = 0;
	struct outcome got;
	struct job job;

	for (uint64_t limit = first; limit < all; limit += 1 + limit / 16) {
		start(&job, limit);
		work(&job);
		wrong += child_run(keeps_going, &job) != 0;
		got = outcome_of(&job);
		wrong += !adds_up(got, 1);
		silent += !got.refused;
	}
	tap_eq(wrong, 0,
	       "wherever the disk fills, totals hold, also in a child");
	tap_eq(silent, 0, "and the refusal is counted");
}

static void test_threads(uint64_t limit, const char *name)
{
	struct team team;
	struct job job;

	start(&job, limit);
	team = team_start(THREADS, work, &job);
	team_join(&team);
	tap_eq(outcome_of(&job).counted, (int64_t)THREADS * STEPS * SIZE, "%s",
	       name);
}

static void test_set_up(uint64_t first)
{
	struct htally_opts opts = HTALLY_OPTS_INIT;
	struct htally *tally;

	tap_require(!htally_opts_parse(&opts, GROWING, NULL, 0));
	new_disk(first - 1);
	tap_eq(htally_new(&opts, &tally), -ENOSPC, "set-up needs its pages");
	new_disk(UINT64_MAX);
	opts.keep_free = UINT64_C(1) << 60;
	tap_eq(htally_new(&opts, &tally), -ENOSPC, "and minds keep-free");
	tap_eq(count_entries("."), 0, "neither leaves a file");
}

int main(void)
{
	struct htally_recording *capture;
	struct outcome whole, got;
	uint64_t first, all;
	struct job job;

	scratch_enter();
	new_disk(0);
	disk.old_kernel = true;
	job = (struct job){ 0 };
	job.fix = fixture_simple(&job.clock, GROWING);
	work(&job);
	whole = outcome_of(&job);
	tap_ok(adds_up(whole, 1) && whole.sites > 300,
	       "on an old kernel, all is reserved at set-up");

	if (!disk.asked) {
		tap_skip("recordings don't grow on this file system");
		return tap_done();
	}
	start(&job, UINT64_MAX);
	first = disk.pages;
	tap_ok(first && first <= 20, "set-up takes %d pages", (int)first);
	work(&job);
	all = disk.pages;
	got = outcome_of(&job);
	tap_ok(!memcmp(&got, &whole, sizeof(got)),
	       "a file that grows keeps all that a whole one does");

	start(&job, UINT64_MAX);
	job.reserves = false;
	work(&job);
	tap_eq(disk.pages, first, "only htally_reserve() takes pages");
	got = outcome_of(&job);
	tap_ok(adds_up(got, 1) && got.lost > whole.lost,
	       "without it, totals hold and losses are counted");

	start(&job, UINT64_MAX);
	job.reserves = false;
	tap_eq(htally_reserve(job.fix.tally, HTALLY_RESERVE_ALL, 0), 0,
	       "all can be reserved at once");
	work(&job);
	got = outcome_of(&job);
	tap_ok(!memcmp(&got, &whole, sizeof(got)), "and then nothing is lost");

	start(&job, UINT64_MAX);
	tap_eq(htally_recording_capture(job.fix.tally, HTALLY_LOAD_ALL,
					&capture, NULL, 0),
	       0, "a capture reads no hole");
	htally_recording_close(capture);
	htally_destroy(job.fix.tally);

	test_short_disks(first, all);
	test_threads(UINT64_MAX, "threads grow it together");
	test_threads(first + 30, "and meet a full disk together");
	test_set_up(first);
	return tap_done();
}
