// SPDX-License-Identifier: MIT
/* The gauges that come from /proc/PID/status, for the preload and the command. */
#include "hosts/preload/launch.h"

#include <string.h>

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
