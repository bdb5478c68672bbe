// SPDX-License-Identifier: MIT
/* The gauges that come from /proc/PID/status, for the preload and the command. */
#include "hosts/preload/launch.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Longer than any line that we read. */
#define LINE_KEPT 40

const struct launch_gauge launch_gauges[LAUNCH_GAUGES] = {
	{ LAUNCH_GAUGE_RSS, "\nVmRSS:", .bytes = true },
	{ LAUNCH_GAUGE_PEAK_RSS, "\nVmHWM:", .bytes = true, .peak = true },
	{ LAUNCH_GAUGE_RSS_ANON, "\nRssAnon:", .bytes = true },
	{ LAUNCH_GAUGE_RSS_FILE, "\nRssFile:", .bytes = true },
	{ LAUNCH_GAUGE_RSS_SHMEM, "\nRssShmem:", .bytes = true },
	{ LAUNCH_GAUGE_THREADS, "\nThreads:", .bytes = false },
};

const struct launch_gauge *launch_gauge_named(const char *name)
{
	for (size_t i = 0; i < LAUNCH_GAUGES; i++)
		if (!strcmp(name, launch_gauges[i].name))
			return &launch_gauges[i];
	return NULL;
}

/* Returns how many bytes are kept. @column carries over from the last piece. */
static size_t cut_lines(char *text, size_t len, size_t *column)
{
	size_t kept = 0;

	for (size_t i = 0; i < len; i++) {
		*column = text[i] == '\n' ? 0 : *column + 1;
		if (*column <= LINE_KEPT)
			text[kept++] = text[i];
	}
	return kept;
}

/* Raw calls, since libc's are cancellation points and malloc() is not. */
bool launch_status_read(const char *path, char status[LAUNCH_STATUS_SIZE])
{
	const long fd =
		syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	size_t used = 0, column = 0;
	long room, len;

	*status = '\0';
	if (fd < 0)
		return false;
	/* The kernel has the whole text ready, so a short read is the last. */
	do {
		room = (long)(LAUNCH_STATUS_SIZE - 1 - used);
		len = syscall(SYS_read, fd, status + used, room);
		if (len > 0 && !used && len < room)
			used = (size_t)len; /* as a rule, all of it fits */
		else if (len > 0)
			used += cut_lines(status + used, (size_t)len, &column);
	} while (len > 0 && len == room);
	syscall(SYS_close, fd);
	status[used] = '\0';
	return strstr(status, "\nVmData:");
}

bool launch_status_value(const char *status, const char *field, uint64_t *value)
{
	const char *line = strstr(status, field);
	const char *end;

	if (!line)
		return false;
	/* Not strtoull(), which depends on the program's locale. */
	for (end = line + strlen(field); *end == ' ' || *end == '\t';)
		end++;
	for (*value = 0; *end >= '0' && *end <= '9'; end++)
		*value = *value * 10 + (uint64_t)(*end - '0');
	if (*end == ' ')
		*value <<= 10;
	return *end;
}
