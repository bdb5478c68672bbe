// SPDX-License-Identifier: MIT
/* A reader tells a live host from a dead one, whatever has its process id. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "export/record/host.h"
#include "tests/export/record/scratch.h"
#include "tests/lib/threads.h"

#define NOT_PERMITTED 77

static void stopped_then_killed(void)
{
	const pid_t pid = host_simple("plain,name=server,interval=off", 42);
	struct htally_recording *recording = load("plain");
	const struct htally_host *host = htally_recording_host(recording);
	int status;

	tap_ok(host->state == HTALLY_HOST_LIVE && host->pid == (uint32_t)pid &&
		       host->uid == geteuid() && !strcmp(host->name, "server"),
	       "a recording names its live host");
	tap_ok(htally_snapshot_stat(htally_recording_current(recording),
				    HTALLY_STAT_TIME_NS) > 0,
	       "whose time goes on while it idles");
	htally_recording_close(recording);
	tap_require(!kill(pid, SIGSTOP) &&
		    waitpid(pid, &status, WUNTRACED) == pid);
	tap_ok(state_of("plain") == HTALLY_HOST_LIVE &&
		       objects_of("plain") == 42,
	       "a stopped host that never sampled has current counters");
	host_kill(pid);
	tap_ok(state_of("plain") == HTALLY_HOST_DIED &&
		       objects_of("plain") == 42,
	       "as has a killed one");
}

static void hold_memory(void *path)
{
	record_simple(path, 1);
	tap_require(mmap(NULL, 32 << 20, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
			 0) != MAP_FAILED);
	host_ready();
}

static void just_killed(void)
{
	int live = 0;

	for (int i = 0; i < 5; i++) {
		const pid_t pid = host_start(hold_memory, "dying");

		tap_require(!kill(pid, SIGKILL));
		live += state_of("dying") != HTALLY_HOST_DIED;
		child_wait(pid);
	}
	tap_eq(live, 0, "dead: as soon as SIGKILL has been sent");
}

static void close_everything(void *path)
{
	record_simple(path, 1);
	for (int fd = 64; fd < 1024; fd++)
		close(fd);
	host_ready();
}

static void *outlive_main(void *unused)
{
	char line[256] = "", path[64];

	/* qemu-user makes up /proc/self/stat. */
	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", getpid());
	while (!strstr(line, ") Z ")) {
		FILE *file = fopen(path, "r");

		tap_require(file && fgets(line, sizeof(line), file));
		fclose(file);
		sleep_us(1000);
	}
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	host_ready();
	pause();
	return unused;
}

static void end_main_thread(void *path)
{
	record_simple(path, 1);
	thread_start(outlive_main, NULL);
	syscall(SYS_exit, 0);
}

static void take_odd_name(void *path)
{
	prctl(PR_SET_NAME, "a) Z 1 (b");
	record_simple(path, 1);
	host_ready();
}

static void still_live(void (*fn)(void *path), const char *name)
{
	const pid_t pid = host_start(fn, "live");

	tap_eq(state_of("live"), HTALLY_HOST_LIVE, "live: %s", name);
	host_kill(pid);
}

/* The child runs no fork handler, so it keeps the file and its lock. */
static void leave_raw_child(void *arg)
{
	const int *ends = arg;
	char byte;

	record_simple("orphan", 1);
	close(ends[1]);
	if (!syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0))
		syscall(SYS_exit_group, read(ends[0], &byte, 1));
	host_ready();
}

static void set_pid(const char *path, uint32_t pid)
{
	const int fd = open(path, O_RDWR);
	struct htally_region_header header;

	tap_require(read(fd, &header, sizeof(header)) == sizeof(header));
	tap_require(pwrite(fd, &pid, sizeof(pid),
			   header.sections[HTALLY_SECTION_HOST].offset +
				   offsetof(struct htally_host_section, pid)) ==
		    sizeof(pid));
	close(fd);
}

static void lock_outlives_host(void)
{
	siginfo_t info;
	int ends[2];
	pid_t pid;

	tap_require(!pipe(ends));
	/* Start times count in ticks, and the host's must differ from ours. */
	sleep_us(30000);
	pid = host_start(leave_raw_child, ends);
	tap_require(!kill(pid, SIGUSR1) &&
		    !waitid(P_PID, pid, &info, WEXITED | WNOWAIT));
	tap_eq(state_of("orphan"), HTALLY_HOST_DIED,
	       "dead: a zombie whose child holds the lock");
	child_wait(pid);
	tap_eq(state_of("orphan"), HTALLY_HOST_DIED, "and once it is reaped");
	set_pid("orphan", getpid());
	tap_eq(state_of("orphan"), HTALLY_HOST_DIED,
	       "and once another process has its id");
	htally_destroy(record_simple("orphan", 2).tally);
	tap_eq(objects_of("orphan.prev"), 1, "a new host takes its path");
	close(ends[0]);
	close(ends[1]);
}

static void reused_id(void)
{
	host_kill(host_simple("reused", 1));
	set_pid("reused", getpid());
	tap_eq(state_of("reused"), HTALLY_HOST_DIED, "dead: its id is reused");
}

struct container {
	int (*init)(void *arg);
	void *arg;
};

static int run_container(void *arg)
{
	const struct container *container = arg;

	return unshare(CLONE_NEWPID) ?
		       NOT_PERMITTED :
		       child_run(container->init, container->arg);
}

/* Runs @init as process 1 of a new namespace. */
static int contained(int (*init)(void *arg), void *arg)
{
	return child_run(run_container, &(struct container){ init, arg });
}

static int second_writer(void *unused)
{
	struct htally_opts opts = HTALLY_OPTS_INIT;
	struct htally *tally;

	(void)unused;
	strcpy(opts.record, "volume");
	if (getpid() != 1 || htally_new(&opts, &tally) != -EBUSY)
		return 1;
	record_simple("auto", 20);
	return state_of("volume") == HTALLY_HOST_LIVE ? 0 : 2;
}

static int first_writer(void *unused)
{
	const struct fixture named = record_simple("volume", 10);
	const struct fixture automatic = record_simple("auto", 10);
	const int status = contained(second_writer, unused);

	htally_count_alloc(named.purpose, 1);
	if (status || getpid() != 1)
		return status ? status : 3;
	return objects_of("volume") != 11 || count_entries("auto") != 2 ||
	       objects_of(htally_recording_path(automatic.tally)) != 10;
}

static int successor(void *unused)
{
	(void)unused;
	return getpid() != 1 || state_of("volume") != HTALLY_HOST_DIED;
}

static void containers(void)
{
	int status;

	set_auto_dir("auto");
	status = contained(first_writer, NULL);
	if (status == NOT_PERMITTED) {
		tap_skip("not permitted to make pid namespaces");
		return;
	}
	tap_eq(status, 0, "equal ids in two containers: the first is intact");
	tap_eq(contained(successor, NULL), 0,
	       "dead: seen from a third, with the same id again");
}

static int read_state(void *path)
{
	return state_of(path);
}

static int read_in_shifted_time(void *path)
{
	static const char offsets[] = "boottime 1000 0\n";
	int fd;

	if (unshare(0x80 /* CLONE_NEWTIME */))
		return NOT_PERMITTED;
	fd = open("/proc/self/timens_offsets", O_WRONLY);
	if (fd < 0 || write(fd, offsets, sizeof(offsets) - 1) < 0)
		return NOT_PERMITTED;
	return child_run(read_state, path);
}

static void shifted_time(void)
{
	const pid_t pid = host_simple("shifted", 1);
	const int status = child_run(read_in_shifted_time, "shifted");

	if (status == NOT_PERMITTED)
		tap_skip("not permitted to make time namespaces");
	else
		tap_eq(status, HTALLY_HOST_LIVE,
		       "live: seen from another time namespace");
	host_kill(pid);
}

int main(void)
{
	scratch_enter();
	stopped_then_killed();
	just_killed();
	still_live(close_everything, "it closed our descriptor");
	still_live(end_main_thread, "its main thread has ended");
	still_live(take_odd_name, "its name looks like a zombie's state");
	lock_outlives_host();
	reused_id();
	containers();
	shifted_time();
	return tap_done();
}
