// SPDX-License-Identifier: MIT
#include "export/record/host.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/file.h"

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
#define STAT_STATE 3
#define STAT_PARENT 4
#define STAT_THREADS 20
#define STAT_START 22

/*
 * Not the host's byte, so that a dead one never looks live while it is being
 * replaced; nor those after it, which senders of requests lock.
 */
#define REPLACER_BYTE 255

struct process {
	uint64_t pid;
	uint64_t parent;
	uint64_t start_ticks; /* 0 if /proc doesn't say */
	bool ended;
};

static struct htally_host_section *
section_of(const struct htally_region *region)
{
	return htally_region_section(region, HTALLY_SECTION_HOST);
}

__cold void htally_host_plan(struct htally_region *region)
{
	htally_region_plan(region, HTALLY_SECTION_HOST, HTALLY_HOST_BYTES,
			   HTALLY_CHILD_COPY);
}

/* The name in the second field may hold spaces and parentheses. */
static __cold const char *stat_field(const char *line, uint32_t number)
{
	const char *field = strrchr(line, ')');

	for (uint32_t i = STAT_STATE; field && i <= number; i++)
		field = strchr(field + 1, ' ');
	return field ? field + 1 : "";
}

/*
 * By way of the main thread, whose figures are the same: qemu-user makes up a
 * process's own stat file, with a start time that nobody else would see.
 */
static __cold struct process read_process(const char *folder, uint32_t pid)
{
	char path[64], line[1024];
	char state;

	snprintf(path, sizeof(path), "%s/task/%u/stat", folder, pid);
	htally_read_small(path, line, sizeof(line));
	state = *stat_field(line, STAT_STATE);
	return (struct process){
		.pid = strtoull(line, NULL, 10),
		.parent = strtoull(stat_field(line, STAT_PARENT), NULL, 10),
		.start_ticks = strtoull(stat_field(line, STAT_START), NULL, 10),
		/* A main thread that ends before the others is a zombie too. */
		.ended =
			(state == 'Z' || state == 'X') &&
			strtoull(stat_field(line, STAT_THREADS), NULL, 10) <= 1,
	};
}

/* Returns the id of its parent, or 0. */
static __cold uint32_t identify_self(struct htally_identity *identity)
{
	const struct process self =
		read_process("/proc/self", (uint32_t)getpid());
	struct stat info;

	memset(identity, 0, sizeof(*identity));
	htally_read_small("/proc/sys/kernel/random/boot_id", identity->boot_id,
			  sizeof(identity->boot_id));
	if (!stat("/proc/self/ns/pid", &info))
		identity->pid_namespace = info.st_ino;
	if (!stat("/proc/self/ns/time", &info))
		identity->time_namespace = info.st_ino;
	/* Another namespace's /proc has other processes under our ids. */
	if (self.pid != (uint64_t)getpid())
		return 0;
	identity->start_ticks = self.start_ticks;
	return (uint32_t)self.parent;
}

__cold void htally_host_init(const struct htally_region *region,
			     const struct htally_opts *opts, uint64_t origin_ns,
			     bool rseq)
{
	static uint32_t instances;
	struct htally_host_section *host = section_of(region);

	host->pid = (uint32_t)getpid();
	host->uid = geteuid();
	host->instance = add_relaxed(&instances, 1);
	host->flags = (rseq ? HTALLY_HOST_RSEQ : 0) |
		      (opts->clock ? HTALLY_HOST_OWN_CLOCK : 0);
	if (opts->mapped_lags == HTALLY_SWITCH_ON)
		host->flags |= HTALLY_HOST_MAPPED_LAGS;
	host->started_ns = htally_system_ns(CLOCK_REALTIME);
	/* Processes' histories are lined up by it, and set-up may have waited. */
	if (!opts->clock)
		host->started_ns -=
			htally_system_ns(CLOCK_MONOTONIC) - origin_ns;
	host->origin_ns = origin_ns;
	htally_host_badge(region)->group = opts->record_group;
	host->gc_page_bytes = opts->gc_page_bytes;
	snprintf(host->name, sizeof(host->name), "%s",
		 *opts->name ? opts->name : program_invocation_short_name);
	if (readlink("/proc/self/exe", host->program,
		     sizeof(host->program) - 1) < 0)
		host->program[0] = '\0';
	if (region->shared)
		htally_host_lineage(region)->parent =
			identify_self(&host->identity);
}

__cold void htally_host_fork_child(const struct htally_region *region)
{
	section_of(region)->pid = (uint32_t)getpid();
}

/*
 * An open file description's lock ends with the host however it dies, is seen
 * across pid namespaces, and can be tested without being taken.
 */
__cold int htally_host_lock(int fd)
{
	struct flock lock = { .l_type = F_WRLCK, .l_len = 1 };

	return fcntl(fd, F_OFD_SETLK, &lock) ? -errno : 0;
}

__cold int htally_host_lock_replacing(int fd)
{
	struct flock lock = { .l_type = F_WRLCK,
			      .l_start = REPLACER_BYTE,
			      .l_len = 1 };

	return fcntl(fd, F_OFD_SETLK, &lock) ? -errno : 0;
}

static __cold bool locked(int fd)
{
	struct flock lock = { .l_type = F_RDLCK, .l_len = 1 };

	return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

/* SIGKILL stays pending while the kernel takes the process apart. */
static __cold bool sigkill_pending(uint32_t pid)
{
	static const char key[] = "\nShdPnd:";
	char path[32], status[4096];
	const char *mask;

	snprintf(path, sizeof(path), "/proc/%u/status", pid);
	htally_read_small(path, status, sizeof(status));
	mask = strstr(status, key);
	return mask &&
	       strtoull(mask + sizeof(key) - 1, NULL, 16) >> (SIGKILL - 1) & 1;
}

/*
 * The lock can outlast the host: for seconds while a large heap is unmapped, or
 * in a child that bypassed the fork handlers.
 */
static __cold bool known_gone(const struct htally_host_section *host)
{
	const struct htally_identity *recorded = &host->identity;
	struct htally_identity here;
	struct process now;
	char path[32];

	identify_self(&here);
	if (!recorded->start_ticks || !here.start_ticks ||
	    here.pid_namespace != recorded->pid_namespace ||
	    here.time_namespace != recorded->time_namespace ||
	    memcmp(here.boot_id, recorded->boot_id, sizeof(here.boot_id)) != 0)
		return false;
	snprintf(path, sizeof(path), "/proc/%u", host->pid);
	now = read_process(path, host->pid);
	if (now.start_ticks)
		return now.ended || now.start_ticks != recorded->start_ticks ||
		       sigkill_pending(host->pid);
	return kill((pid_t)host->pid, 0) && errno == ESRCH;
}

__cold enum htally_host_state
htally_host_state(const struct htally_host_section *host, int fd)
{
	bool live;
	int cancel;

	if (host->exited)
		return HTALLY_HOST_EXITED;
	/* A cancellation could not unwind this file; see library.mk. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	live = locked(fd) && !known_gone(host);
	pthread_setcancelstate(cancel, NULL);
	if (live)
		return HTALLY_HOST_LIVE;
	return host->flags & HTALLY_HOST_EXEC ? HTALLY_HOST_EXITED :
						HTALLY_HOST_DIED;
}
