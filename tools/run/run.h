/* SPDX-License-Identifier: MIT */
/* What the parts of `heaptally run` share. */
#ifndef HTALLY_TOOLS_RUN_RUN_H
#define HTALLY_TOOLS_RUN_RUN_H

#include "hosts/preload/launch.h"
#include "tools/target/target.h"
#include "tools/util/cli.h"

#define run_fail(...) (cli_note(__VA_ARGS__), LAUNCH_FAILED)

struct run_host {
	const char *name;
	const char *summary;
	const char *unused;
};

struct run {
	const struct run_host *host;
	char **argv;
	char *preload;
	char *options;
	const char *output; /* as the user named it, or NULL */
	bool children;
	bool quiet;
	bool exact;

	/* Where the command records, if not to the output: it is copied later. */
	char *stage;
	char *record;
	uint64_t
		earlier_ns; /* the start of a recording that was there before */
	uint64_t started_ns; /* by the clock of a recording's start */
	pid_t pid;

	int status;	   /* as from wait() */
	uint64_t peak_rss; /* 0 if it can't be told from its children's */
};

/* Those that return an int give 0, or say why not and give the exit status. */

/* locate.c: the host's preload, or NULL after saying why. */
char *run_locate(const char *host);

/* supervise.c: starts the command, and waits for it. */
int run_supervise(struct run *run);

/* record.c */
int run_plan_record(struct run *run);
/* Sets run->record, which may hold run->pid. */
void run_name_record(struct run *run);
/* False if the command has made none. */
bool run_open_record(const struct run *run, struct target *target,
		     uint32_t load);
/* How many children have recorded. The last to start is left in @last. */
size_t run_find_children(const struct run *run, char last[HTALLY_PATH_SIZE]);
/* Brings the RSS gauges up to date: an idle command does not. */
void run_refresh_record(const struct run *run);
void run_note_end(const struct run *run);
/* Updates run->record if the file moves. */
int run_save_record(struct run *run, const struct target *target);

/* summary.c */
void run_summarize(const struct run *run, const struct target *target);

#endif
