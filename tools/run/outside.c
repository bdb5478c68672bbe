// SPDX-License-Identifier: MIT
/*
 * What we store in the command's recording: readings while it is idle, and how it
 * ended. It never waits for us, so any store may come after its own last one.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "export/read/reader.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "purposes/counters.h"
#include "tools/account/account.h"
#include "tools/explain/usage.h"
#include "tools/run/run.h"

/* Enough to follow a command that grows fast at its start. */
#define READINGS_CREDIT_NS (4 * NS_PER_S)

static int open_to_write(const struct target *target)
{
	const int fd = open(target->path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	struct stat info;

	if (fd < 0 || (!fstat(fd, &info) && info.st_ino == target->inode))
		return fd;
	close(fd);
	return -1;
}

static void poke(const struct target *target, enum htally_section section,
		 size_t offset, const void *value, size_t size)
{
	const int fd = open_to_write(target);
	struct htally_region_header header;
	const struct htally_extent *extent = &header.sections[section];

	if (fd < 0)
		return;
	if (pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
	    offset + size <= extent->size &&
	    lseek(fd, (off_t)(extent->offset + offset), SEEK_SET) > 0)
		htally_write_all(fd, value, size);
	close(fd);
}

static bool find_gauge(const struct htally_snapshot *snap, const char *name,
		       struct htally_row *row)
{
	return !htally_snapshot_find(snap, HTALLY_ROW_GAUGE, NULL, name, row);
}

/* As htally_gauge_set(). With @raise, a higher value stays. */
static void set_gauge(const struct target *target, const char *name,
		      uint64_t value, bool raise)
{
	struct htally_row row;

	if (!find_gauge(&target->recording->current, name, &row) ||
	    (uint64_t)row.live == value ||
	    (raise && (!value || row.live > (int64_t)value)))
		return;
	poke(target, HTALLY_SECTION_COUNTERS,
	     HTALLY_LINE + row.id * sizeof(struct htally_cell), &value,
	     sizeof(value));
}

static void set_gauges(struct run *run, const struct target *target,
		       const char *status)
{
	run->gauges_ns = htally_snapshot_stat(&target->recording->current,
					      HTALLY_STAT_TIME_NS);
	for (size_t i = 0; i < LAUNCH_GAUGES; i++) {
		const struct launch_gauge *gauge = &launch_gauges[i];

		if (launch_status_value(status, gauge->field, &run->gauges[i]))
			set_gauge(target, gauge->name, run->gauges[i],
				  gauge->peak);
	}
}

/* Only our own time counts, so that a busy machine makes readings no rarer. */
static void refresh_account(struct run *run, struct target *target,
			    const char *status)
{
	const uint64_t now = htally_system_ns(CLOCK_MONOTONIC);
	const uint64_t start = htally_system_ns(CLOCK_THREAD_CPUTIME_ID);
	char why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };
	uint64_t rss;
	int fd = -1;

	run->ration.credit_ns = READINGS_CREDIT_NS;
	if (!launch_status_value(status, "\nVmRSS:", &rss) ||
	    !launch_ration_allows(&run->ration, now, rss))
		return;
	target->pid = run->pid;
	if (!target_load(target, HTALLY_LOAD_TABLES, &error) &&
	    account_look(target))
		fd = open_to_write(target);
	if (fd >= 0) {
		account_store(target, fd);
		close(fd);
	}
	launch_ration_spend(&run->ration, now,
			    htally_system_ns(CLOCK_THREAD_CPUTIME_ID) - start,
			    rss);
}

void run_refresh_record(struct run *run)
{
	struct target target;
	char status[LAUNCH_STATUS_SIZE];
	char *path;

	if (!run_open_record(run, &target, 0))
		return;
	path = cli_format("/proc/%d/status", run->pid);
	if (target_host(&target)->state == HTALLY_HOST_LIVE &&
	    launch_status_read(path, status)) {
		set_gauges(run, &target, status);
		refresh_account(run, &target, status);
	}
	free(path);
	if (run->held >= 0)
		close(run->held);
	run->held = target.fd;
	target.fd = -1;
	target_close(&target);
}

/*
 * If we stalled between a reading and its store, that replaced newer values, such as
 * those of the host's exit. Its last snapshot still has them.
 */
static void undo_late_gauges(const struct run *run)
{
	const struct htally_recording *recording;
	const struct htally_snapshot *last;
	struct target target;

	if (!run->gauges_ns ||
	    !run_open_record(run, &target, HTALLY_LOAD_HISTORY))
		return;
	recording = target.recording;
	last = htally_recording_history(recording,
					recording->history_count - 1);
	if (last &&
	    htally_snapshot_stat(last, HTALLY_STAT_TIME_NS) <= run->gauges_ns)
		last = NULL;
	for (size_t i = 0; last && i < LAUNCH_GAUGES; i++) {
		const struct launch_gauge *gauge = &launch_gauges[i];
		struct htally_row now, then;

		if (find_gauge(&recording->current, gauge->name, &now) &&
		    (uint64_t)now.live == run->gauges[i] &&
		    find_gauge(last, gauge->name, &then))
			set_gauge(&target, gauge->name, (uint64_t)then.live,
				  gauge->peak);
	}
	target_close(&target);
}

/* The preload sees no kill, and may read no gauges at _exit(). */
void run_note_end(const struct run *run)
{
	const bool killed = WIFSIGNALED(run->status);
	const uint32_t ending[] = { !killed,
				    killed ? WTERMSIG(run->status) : 0 };
	struct target target;
	uint32_t flags;

	_Static_assert(offsetof(struct htally_host_section, signal) ==
			       offsetof(struct htally_host_section, exited) +
				       sizeof(*ending),
		       "they are written together");
	undo_late_gauges(run);
	if (!run_open_record(run, &target, 0))
		return;
	flags = target.recording->host_section.flags;
	if (!target.recording->host_section.exited ||
	    flags & HTALLY_HOST_ABRUPT || usage_rss_unknown(target.recording))
		set_gauge(&target, LAUNCH_GAUGE_PEAK_RSS, run->peak_rss, true);
	poke(&target, HTALLY_SECTION_HOST,
	     offsetof(struct htally_host_section, exited), ending,
	     sizeof(ending));
	flags = (flags & ~(HTALLY_HOST_STATUS_MASK | HTALLY_HOST_EXEC)) |
		(killed ? 0 : WEXITSTATUS(run->status))
			<< HTALLY_HOST_STATUS_SHIFT;
	poke(&target, HTALLY_SECTION_HOST,
	     offsetof(struct htally_host_section, flags), &flags,
	     sizeof(flags));
	target_close(&target);
}
