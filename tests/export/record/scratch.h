/* SPDX-License-Identifier: MIT */
/* A private folder for recordings, and hosts that run in child processes. */
#ifndef TESTS_EXPORT_RECORD_SCRATCH_H
#define TESTS_EXPORT_RECORD_SCRATCH_H

#include "tests/lib/child.h"
#include "tests/lib/fixture.h"

/* Makes the folder and moves into it. It goes at exit. */
void scratch_enter(void);

/* For record=auto; "" gives the default. Call it with no other thread. */
void set_auto_dir(const char *dir);

/* The entries of a folder, hidden ones too. */
int count_entries(const char *dir);
void write_file(const char *path, const void *data, size_t size);
/* Returns malloc()ed memory, with a terminator after @size bytes. */
char *read_file(const char *path, size_t *size);

/* With all parts; bails out on failure. */
struct htally_recording *load(const char *path);
/* Whether @check holds for what a capture of @tally has as current. */
bool captured_passes(struct htally *tally,
		     bool (*check)(const struct htally_snapshot *snap));
/* An enum htally_host_state, or -errno. */
int state_of(const char *path);
/* The row that fixture_simple() makes. */
struct htally_row objects_in(const struct htally_snapshot *snap);
int64_t objects_of(const char *path);

/* Records a fixture_simple() with @objects live. */
struct fixture record_simple(const char *path, uint64_t objects);

/*
 * Runs @fn in a child, and returns once that has called host_ready(). The
 * child then waits to be killed, or for its parent's end.
 */
pid_t host_start(void (*fn)(void *arg), void *arg);
void host_ready(void);
/* A host that has called record_simple(). */
pid_t host_simple(const char *path, uint64_t objects);
void host_kill(pid_t pid);

#endif
