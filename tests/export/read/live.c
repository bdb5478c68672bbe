// SPDX-License-Identifier: MIT
/* An outside reader is never misled by a host that moves as it reads. */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/export/record/script.h"
#include "tests/lib/rng.h"
#include "tests/lib/threads.h"

#define SNAPSHOTS SCALED(1000000)

static struct script *script;
static void (*between_reads)(void);
static struct rng rng;

/* Takes the place of libc's, so that a host can run between any two reads. */
ssize_t pread(int fd, void *buf, size_t size, off_t offset)
{
	if (between_reads)
		between_reads();
	return syscall(SYS_pread64, fd, buf, size, offset);
}

static const char *check_amid(const char *path, void (*steps)(void))
{
	const char *fault;

	between_reads = steps;
	fault = script_check(path, script->done, false);
	between_reads = NULL;
	return fault;
}

static uint64_t reads_left, burst;

static void step_in_a_burst(void)
{
	if (!reads_left--)
		for (uint64_t i = 0; i < burst; i++)
			script_step(script);
}

static void bursts(void)
{
	const char *fault = NULL;

	for (int round = 0; round < SCALED(150) && !fault; round++) {
		script_start(script, "bursts");
		for (int i = 0; i < 30 && !fault; i++) {
			reads_left = rng_below(&rng, 120);
			burst = 1 + rng_below(&rng, 1 << i % 6);
			fault = check_amid("bursts", step_in_a_burst);
		}
		htally_destroy(script->tally);
	}
	tap_str(fault ? fault : "", "",
		"a host that runs between two reads tears and hides nothing");
}

static void step_at_times(void)
{
	if (!rng_below(&rng, burst))
		script_step(script);
}

static void steady(void)
{
	const char *fault = NULL;

	for (burst = 1; burst <= 60 && !fault; burst++) {
		script_start(script, "steady");
		for (int i = 0; i < SCALED(30) && !fault; i++)
			fault = check_amid("steady", step_at_times);
		htally_destroy(script->tally);
	}
	tap_str(fault ? fault : "", "", "nor one that runs throughout");
}

static void publish_all(void *path)
{
	script_start(script, path);
	host_ready();
	while (script->done < SNAPSHOTS)
		script_step(script);
}

static void lapped(void)
{
	const pid_t pid = host_start(publish_all, "lapped");
	const char *fault = NULL;
	uint64_t done = 0;
	int reads = 0;

	for (; done < SNAPSHOTS && !fault; reads++) {
		done = shared_get(&script->done);
		fault = script_check("lapped", done, done == SNAPSHOTS);
		sleep_us(2000);
	}
	host_kill(pid);
	tap_str(fault ? fault : "", "",
		"%d reads of %d snapshots through %d slots find none bad",
		reads, SNAPSHOTS, SCRIPT_HISTORY);
}

static struct fixture churned;

static void churn(void)
{
	htally_count_free(churned.purpose, 100);
	htally_count_alloc(churned.purpose, 100);
}

static void slow_sum(void)
{
	int64_t live;

	churned = record_simple("sum", 100);
	between_reads = churn;
	live = objects_of("sum");
	between_reads = NULL;
	tap_ok(live >= 0 && live <= 100 &&
		       fixture_row(churned.tally, churned.purpose).removed,
	       "a slow sum invents no memory");
	htally_destroy(churned.tally);
}

int main(void)
{
	scratch_enter();
	rng = rng_new(1);
	script = mmap(NULL, sizeof(*script), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	tap_require(script != MAP_FAILED);
	bursts();
	steady();
	lapped();
	slow_sum();
	return tap_done();
}
