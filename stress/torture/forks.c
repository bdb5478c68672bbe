// SPDX-License-Identifier: MIT
/*
 * Forks, with the other threads anywhere. A child makes no use of malloc, whose
 * locks a sanitizer leaves as they were. What it counts is in no oracle, so any
 * of that which reached the parent's recording would show there.
 */
#include "stress/torture/torture.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/vm.h"
#include "tests/lib/fixture.h"

#define CHILD_SECONDS 50
#define CHILD_UNITS (INT64_C(1) << 50)
#define CHILD_BYTES 100000

bool in_child;
/* Each worker's newest name: its number, and the id that it got. */
static uint64_t newest_names[WORKERS];

static uint32_t id_of_name(uint32_t number)
{
	char name[NAME_SIZE];

	snprintf(name, sizeof(name), "name %u", number);
	return htally_type(tally, name);
}

/* Workers race for the same new names. */
void act_name(void)
{
	const uint64_t last = load_relaxed(&newest_names[below(WORKERS)]);
	const uint32_t number = (uint32_t)(last >> 32) + 1;
	const uint32_t id = id_of_name(number);

	expect(id_of_name(number) == id, "a name has two numbers");
	store_relaxed(&newest_names[self->seat], (uint64_t)number << 32 | id);
}

static void check_names(void)
{
	for (uint32_t seat = 0; seat < WORKERS; seat++) {
		const uint64_t name = load_relaxed(&newest_names[seat]);

		expect(!(uint32_t)name ||
			       id_of_name(name >> 32) == (uint32_t)name,
		       "a child lost the name of a type");
	}
}

static const struct htally_snapshot *look(struct htally_row *row)
{
	static char room[16384];
	const struct htally_snapshot *snap = NULL;

	must(htally_snapshot_take(tally, room, sizeof(room), &snap));
	if (!snap)
		_exit(1);
	must(htally_snapshot_purpose(snap, purpose_of(COUNTER_HOT), row));
	return snap;
}

static void check_own_profile(void)
{
	struct htally_thread thread;
	struct htally_row row;

	htally_thread_init_bare(&thread, tally);
	must(htally_set_sample_bytes(tally, HTALLY_STREAM_ALL,
				     HTALLY_SAMPLE_ALL));
	htally_alloc_note(&thread, &row, CHILD_BYTES, NULL, 0);
	expect(htally_snapshot_stat(look(&row),
				    HTALLY_STAT_PROFILE_LIVE_BYTES) ==
		       CHILD_BYTES,
	       "a child's profile is not its own");
	must(!htally_move_note(tally, &row, NULL));
}

static void ignore(const struct htally_sampled_alloc *sample, void *arg)
{
	(void)sample;
	(void)arg;
}

/* Each of these waits for something that a lost thread may have held. */
static void check_nothing_is_held(void)
{
	struct htally_alloc_callback *callback;
	struct htally_census_walker walker;

	if (!htally_alloc_callback_add(tally, HTALLY_STREAM_ALL, ignore, NULL,
				       &callback))
		must(htally_alloc_callback_remove(callback));
	htally_census_join(&walker, tally);
	htally_census_leave(&walker);
}

static void live_as_child(const struct figures *floor, bool sampling)
{
	struct htally_row before, after;

	check_snapshot(look(&before), floor);
	htally_count_alloc(purpose_of(COUNTER_HOT), CHILD_UNITS);
	htally_local_alloc(&self->local, purpose_of(COUNTER_HOT), CHILD_UNITS);
	htally_local_alloc(&self->local, purpose_of(COUNTER_HOT), CHILD_UNITS);
	look(&after);
	expect(after.live - before.live == 3 * CHILD_UNITS,
	       "a child's counts are not its own");
	expect(htally_sample(tally, self) != sampling,
	       "a child's token is in the wrong state");
	check_names();
	check_own_profile();
	check_nothing_is_held();
}

/* No handler runs, so only the wiped page keeps it off the recording. */
static pid_t fork_bare(void)
{
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 34 && !defined(SANITIZED)
	bool *kept = htally_vm_map(sizeof(*kept));
	pid_t pid;

	if (!kept)
		return 0;
	*kept = true;
	madvise(kept, sizeof(*kept), MADV_WIPEONFORK);
	pid = _Fork();
	if (pid) {
		htally_vm_unmap(kept, sizeof(*kept));
		return pid;
	}
	/* Old kernels and some emulators wipe nothing. */
	if (*kept)
		_exit(0);
	in_child = true;
	htally_count_alloc(purpose_of(COUNTER_HOT), CHILD_UNITS);
	htally_local_alloc(&self->local, purpose_of(COUNTER_HOT), CHILD_UNITS);
	htally_gc_request(tally, NULL, "a child's", 0, 1);
	htally_sample(tally, self);
	_exit(0);
#else
	return 0;
#endif
}

static void reap(pid_t pid)
{
	int status = -1;

	while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
		;
	expect(!status, "a child %s (status %#x)",
	       WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM ? "hung" :
								    "failed",
	       (unsigned int)status);
}

void act_fork(void)
{
	const int saved = errno;
	struct figures floor;
	pid_t pid;

	truth_floor(&floor);
	pid = one_in(4) ? fork_bare() : 0;
	if (!pid)
		pid = fork();
	if (!pid) {
		in_child = true;
		alarm(CHILD_SECONDS);
		live_as_child(&floor, self->in_callback);
		_exit(0);
	}
	reap(pid);
	did(DEED_FORK);
	errno = saved;
}
