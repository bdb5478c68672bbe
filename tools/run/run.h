/* SPDX-License-Identifier: MIT */
/* What the parts of `heaptally run` share. */
#ifndef HTALLY_TOOLS_RUN_RUN_H
#define HTALLY_TOOLS_RUN_RUN_H

#include "hosts/preload/launch.h"
#include "tools/explain/findings.h"
#include "tools/target/find.h"
#include "tools/util/cli.h"

#define run_fail(...) (cli_note(__VA_ARGS__), LAUNCH_FAILED)

struct run_host {
	const char *name;
	const char *summary; /* what it counts */
	const char *unused;  /* why it might count nothing */
	const char *package; /* Debian's, without which it is not built */
	bool wraps_malloc;   /* as its struct preload_host says */
};

struct run {
	const struct run_host *host;
	char **argv;
	char *preload;
	char *options;
	const char *output; /* as the user named it, or NULL */
	bool host_chosen;   /* by the user */
	bool children;
	bool folder; /* the output is one */
	bool quiet;
	bool exact;
	uint64_t keep_free; /* the option, or 0 */

	/* Where the command records, if not to the output: it is copied later. */
	char *stage;
	char *record;
	/* The folder of all the run's recordings: its path and a "/"; and open. */
	char *home;
	int dir;
	char *leaf; /* the root's name there, if the user chose one */
	int held;   /* its file, in case that is renamed; or -1 */
	struct launch_pass pass;
	int desk; /* or -1 */
	uint64_t
		earlier_ns; /* the start of a recording that was there before */
	uint64_t started_ns;	/* by the clock of a recording's start */
	uint64_t started_ticks; /* ours, as /proc has it */
	pid_t pid;
	struct launch_ration ration;
	/* Our last reading of the gauges, and the host's time just before it. */
	uint64_t gauges[LAUNCH_GAUGES];
	uint64_t gauges_ns;

	int status;	   /* as from wait() */
	uint64_t peak_rss; /* 0 if it can't be told from its children's */
	size_t survivors;  /* with --children, those that outlived it */
};

/* Those that return an int give 0, or say why not and give the exit status. */

/* run.c: ends the command if there is none of that name. */
const struct run_host *run_host_named(const char *name);

/* locate.c: the host's preload, or NULL after saying why. */
char *run_locate(const struct run_host *host);
bool run_is_built(const struct run_host *host);

/* hint.c: tells how to look inside the runtimes of the recorded programs. */
void run_hint(const struct run *run, const struct target *root);

/* quote.c */
void run_put_word(FILE *file, const char *word);

/* supervise.c: starts the command, and waits for it. */
int run_supervise(struct run *run);
/* If a shell would have acted on the signal that ended the command, dies of it. */
void run_follow_signal(const struct run *run);

/* desk.c: makes files for processes that can't. Without it they can only warn. */
void run_open_desk(struct run *run);
/* Answers the requests that are waiting. */
void run_serve_desk(const struct run *run);
/* If children are left who may need it, it goes on in the background. */
void run_close_desk(struct run *run);
/* How many children could not load the preload. @first receives one, and why. */
size_t run_passed_over(const char **first);

/* tree.c */
bool run_may_be_childs(const struct run *run, const char *leaf);
/* This run's recordings, the oldest first. They are closed, and hold no profile. */
void run_find_tree(const struct run *run, struct targets *found);
/* Finds the command's recording under another name, and updates run->record. */
bool run_find_renamed(struct run *run);
/* Renames those of an earlier run, so that they are not taken for ours. */
void run_set_earlier_aside(const struct run *run);
/* Renames a file in run->dir, over nothing but a recording that is not live. */
bool run_move_aside(const struct run *run, const char *from, const char *to);
/* How many of the run's processes are alive. @one receives the id of one. */
size_t run_count_survivors(const struct run *run, pid_t *one);
/*
 * Says if children went unrecorded, or still run. @root may be NULL. Returns
 * whether the work may have been theirs.
 */
bool run_note_children(const struct run *run, const struct target *root);

/* record.c */
int run_plan_record(struct run *run);
/* Sets run->record, which may hold run->pid. */
void run_name_record(struct run *run);
/* False if the command has made none. */
bool run_open_record(const struct run *run, struct target *target,
		     uint32_t load);
/* Whether @target is the command's own. */
bool run_is_root(const struct run *run, const struct target *target);
/* As target_open_file(), of a name in run->dir, and never through a link. */
bool run_open_leaf(const struct run *run, const char *leaf,
		   struct target *target);
/* What the command's preload is told. */
struct launch run_launch(const struct run *run);
/* Updates run->record if the file moves. */
int run_save_record(struct run *run, const struct target *target);

/* outside.c */
/* Brings the RSS gauges and the account up to date: an idle command does not. */
void run_refresh_record(struct run *run);
void run_note_end(const struct run *run);

/* disk.c: chooses how much of the disk the children must leave free. */
void run_plan_disk(struct run *run);
/* Counts children that found no room, and tells of the first. Returns 0. */
int run_count_refusal(const struct run *run, int change);
/* How many did. @why receives the cause, to be freed; or NULL. */
size_t run_unrecorded(const struct run *run, char **why);
void run_note_unrecorded(const struct run *run);
/* These trim the children that have ended: those of a short turn, or all. */
void run_trim_some(const struct run *run);
void run_trim_children(const struct run *run);

/* trim.c: gives back the room of one that has ended, if of @group or that is 0. */
void run_trim(const char *path, uint64_t group);

/* summary.c */
#define RUN_ITEM "  %-10s "
void run_summarize(struct run *run, const struct target *target);
void run_print_ending(const struct run *run, const char *name);
/* Its totals and findings. False if it counted nothing. */
bool run_print_process(const struct run *run, const struct target *target);
/* These, and then the holders in @target, which @whose names unless it is NULL. */
void run_print_findings(const struct findings *findings,
			const struct target *target, const char *whose,
			struct symbols *symbols);
void run_suggest_report(const char *operands);

/* summary-tree.c: false, having said nothing, if no child has a recording. */
bool run_summarize_tree(struct run *run, const struct target *root);

#endif
