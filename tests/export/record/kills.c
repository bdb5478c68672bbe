// SPDX-License-Identifier: MIT
/* A recording is whole wherever SIGKILL lands. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "tests/export/record/script.h"
#include "tests/lib/rng.h"
#include "tests/lib/stepping.h"

#define KILLS SCALED(1000)
#define SET_UP_KILLS SCALED(200)
#define STEPPED 25
#define PATH "killed"

/* Shared with the children. */
static struct script *script;

/* The kernel sends it, so it lands mid-run however busy the machine is. */
static void die_in(long ns)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL,
				  .sigev_signo = SIGKILL };
	const struct itimerspec when = { .it_value.tv_nsec = ns };
	timer_t timer;

	tap_require(!timer_create(CLOCK_MONOTONIC, &event, &timer) &&
		    !timer_settime(timer, 0, &when, NULL));
}

static int run_until_killed(void *ns)
{
	script_start(script, PATH);
	die_in(*(long *)ns);
	for (;;)
		script_step(script);
	return 0;
}

static int set_up_until_killed(void *ns)
{
	die_in(*(long *)ns);
	for (;;) {
		script_start(script, PATH);
		htally_destroy(script->tally);
	}
	return 0;
}

static void random_kills(void)
{
	struct rng rng = rng_new(1);
	const char *fault = NULL;
	uint64_t most = 0;

	for (int i = 0; i < KILLS && !fault; i++) {
		long ns = 1 + (long)rng_below(&rng, 4000 << i % 10);

		tap_require(child_run(run_until_killed, &ns) == 128 + SIGKILL);
		fault = script_check(PATH, script->done, true);
		if (!fault && state_of(PATH) != HTALLY_HOST_DIED)
			fault = "the host doesn't read as dead";
		most = script->done > most ? script->done : most;
		unlink(PATH);
	}
	tap_str(fault ? fault : "", "",
		"%d kills each leave a whole recording (up to step %d)", KILLS,
		(int)most);
}

static void kills_in_set_up(void)
{
	struct rng rng = rng_new(2);
	const char *fault = NULL;

	for (int i = 0; i < SET_UP_KILLS && !fault; i++) {
		long ns = 1 + (long)rng_below(&rng, 2 * MSEC);

		tap_require(child_run(set_up_until_killed, &ns) ==
			    128 + SIGKILL);
		if (!access(PATH, F_OK))
			fault = script_check(PATH, 0, true);
		if (!fault && !access(PATH ".prev", F_OK))
			fault = script_check(PATH ".prev", 0, true);
	}
	tap_str(fault ? fault : "", "",
		"a kill in set-up leaves a whole recording or none");
}

#ifdef CAN_STEP_FAR
static struct {
	const char *file;
	char *last;
	size_t size;
	const char *fault;
	int states;
} watch;

/* musl's memcmp() goes a byte at a time, and this runs at each instruction. */
static bool file_changed(void)
{
#ifdef __GLIBC__
	return memcmp(watch.last, watch.file, watch.size) != 0;
#else
	typedef uint64_t chunk __attribute__((vector_size(16), may_alias));
	const chunk *last = (const chunk *)watch.last;
	const chunk *file = (const chunk *)watch.file;
	chunk changes = { 0 };

	for (size_t i = 0; i < watch.size / sizeof(chunk); i += 2)
		changes |= (last[i] ^ file[i]) | (last[i + 1] ^ file[i + 1]);
	return changes[0] | changes[1];
#endif
}

/* The stepped code never allocates, so this may. */
static void on_trap(int number)
{
	(void)number;
	if (watch.fault || !file_changed())
		return;
	memcpy(watch.last, watch.file, watch.size);
	watch.fault = script_check("stepped", script->done, true);
	watch.states++;
}

static bool is_thinned(const char *path, size_t steps)
{
	struct htally_recording *recording = load(path);
	const bool thinned = !htally_recording_history(recording, steps - 1);

	htally_recording_close(recording);
	return thinned;
}

static void every_instruction(void)
{
	const struct sigaction action = { .sa_handler = on_trap };
	int fd;

	script_start(script, "stepped");
	watch.last = read_file("stepped", &watch.size);
	fd = open("stepped", O_RDONLY);
	watch.file = mmap(NULL, watch.size, PROT_READ, MAP_SHARED, fd, 0);
	tap_require(watch.file != MAP_FAILED &&
		    !sigaction(SIGTRAP, &action, NULL));
	toggle_stepping();
	while (script->done < STEPPED)
		script_step(script);
	toggle_stepping();
	tap_require(is_thinned("stepped", STEPPED));
	if (watch.states)
		tap_str(watch.fault ? watch.fault : "", "",
			"it is whole after each of %d writes", watch.states);
	else
		tap_skip("this emulator has no trap flag");
	htally_destroy(script->tally);
}
#else
static void every_instruction(void)
{
	tap_skip("no single-stepping in this build");
}
#endif

int main(void)
{
	scratch_enter();
	script = mmap(NULL, sizeof(*script), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	tap_require(script != MAP_FAILED);
	random_kills();
	kills_in_set_up();
	every_instruction();
	return tap_done();
}
