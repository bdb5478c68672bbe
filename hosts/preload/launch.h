/* SPDX-License-Identifier: MIT */
/*
 * Starting a program with a preload in it. `heaptally run` does that first, and
 * the preload again at each exec, so both build this file. It needs only libc,
 * and never allocates: exec may follow vfork() or come from a signal handler.
 */
#ifndef HOSTS_PRELOAD_LAUNCH_H
#define HOSTS_PRELOAD_LAUNCH_H

#include <heaptally/base.h>

/* The exit status when the program could not be recorded, as env has it. */
#define LAUNCH_FAILED 125

#define LAUNCH_PRELOAD "LD_PRELOAD"
#define LAUNCH_OPTIONS "HEAPTALLY_RUN_OPTIONS"
#define LAUNCH_RECORD "HEAPTALLY_RUN_RECORD"
/* "ROOT RECORDER CHILDREN", from struct launch. */
#define LAUNCH_STATE "HEAPTALLY_RUN"

/* A preload reads what is mapped each time it may have grown by this part. */
#define LAUNCH_MAPPED_LAG 16

/* Gauges that every preload has, in bytes. */
#define LAUNCH_GAUGE_RSS "rss"
#define LAUNCH_GAUGE_PEAK_RSS "peak-rss"
/* These three add up to the RSS. */
#define LAUNCH_GAUGE_RSS_ANON "rss-anon"
#define LAUNCH_GAUGE_RSS_FILE "rss-file"
#define LAUNCH_GAUGE_RSS_SHMEM "rss-shmem"
/* And one that is a count. */
#define LAUNCH_GAUGE_THREADS "threads"

/* The preload sets them, and `heaptally run` does while the program is idle. */
struct launch_gauge {
	const char *name;
	const char *field; /* for launch_status_value() */
	bool bytes;
	bool peak; /* it never falls */
};

#define LAUNCH_GAUGES 6
extern const struct launch_gauge launch_gauges[LAUNCH_GAUGES];
/* NULL unless the preloads have a gauge of that name. */
const struct launch_gauge *launch_gauge_named(const char *name);

/*
 * Finds @field, such as "\nVmRSS:", in the text of /proc/PID/status. Sizes are
 * given in bytes. False if it is absent or cut short.
 */
bool launch_status_value(const char *status, const char *field,
			 uint64_t *value);

struct launch {
	const char *preload;
	const char *options;
	const char *record; /* the root's recording; may be empty */
	pid_t root;	    /* the process that was started */
	pid_t recorder;	    /* the one that recorded until this exec, or 0 */
	bool children;
};

/* These bypass getenv() and unsetenv(), which bash replaces with its own. */
char *launch_getenv(char *const *env, const char *name);
void launch_unsetenv(char **env, const char *name);

/* The bytes that launch_environment() needs. */
size_t launch_environment_size(const struct launch *launch, char *const *env);
/* Makes in @memory a copy of @env, which may be NULL, that loads the preload. */
char **launch_environment(const struct launch *launch, char *const *env,
			  void *memory);

/* The recording of a child: NAME.PID.htr for NAME.htr. False if too long. */
bool launch_child_record(char *buf, size_t size, const char *record, pid_t pid);

/* Finds the file that execvp() would run. Returns it, in @buf or not, or NULL. */
const char *launch_which(const char *name, char *buf, size_t size);

/*
 * Says why a preload can't get into the program at @path, or into a script's
 * interpreter: "is statically linked". NULL if nothing is known to stop it.
 */
const char *launch_obstacle(const char *path);

#endif
