/* SPDX-License-Identifier: MIT */
/* What the base's files share. */
#ifndef HOSTS_PRELOAD_INTERNAL_H
#define HOSTS_PRELOAD_INTERNAL_H

#include "hosts/preload/launch.h"
#include "hosts/preload/preload.h"

/* Its preload is NULL until it has been read, or if it can't be. */
extern struct launch preload_launch;

/* The instance after preload_finish(), which still needs the exit status. */
extern struct htally *preload_finished;

/* Copies the launch out of the environment, which the program may overwrite. */
int preload_environment_read(void);
/* Leaves the environment as it would be without us. */
void preload_environment_restore(void);

/* In a forked child: it is not the root, and has no recording yet. */
void preload_environment_forked(void);
/* False in a child that ran no fork handlers, as after vfork(). */
bool preload_is_self(void);

/* file.c: as htally_new_explain(), with this process's place in the run. */
int preload_file_new(struct htally_opts *opts, struct htally **tally, char *why,
		     size_t size);

/*
 * ask.c: sends @request to the desk, and returns 0 or -errno; -ECONNREFUSED if
 * there is none. @fd, unless NULL, receives the answer's descriptor.
 */
int preload_ask(struct launch_request *request, struct launch_answer *answer,
		int *fd);

/* plan.c: what becomes of the environment of a program that is about to start. */
struct preload_plan {
	size_t size; /* of the memory for a new one, or 0 to leave it as it is */
	bool loads;  /* the new one has the preload */
	bool self;   /* the program takes this process over */
	bool due;    /* it is a failure if the program makes no recording */
};

/* Says so if @file, which may be NULL, can't be recorded. Keeps errno. */
struct preload_plan preload_plan(const char *file, char *const *env, bool self);
char **preload_plan_apply(const struct preload_plan *plan, char *const *env,
			  void *memory);

/* exec.c: as dlsym(RTLD_NEXT), which before glibc 2.36 gives the @old version. */
void *preload_next(const char *name, const char *old, const char *current);

/* title.c: the program's name as it was at the start. */
const char *preload_name(void);
/* For a new recording. */
void preload_title_start(void);
/* Records the title if it is worth keeping. @mapped is 0 if it is not known. */
void preload_title_refresh(uint64_t mapped);

/* Whether the calling process is one to record. */
bool preload_wanted(void);

/* Labels the samples of @tally with their threads' names. */
void preload_names_start(struct htally *tally);
/* The calling thread has taken this name. */
void preload_names_note(const char *name);

/* sandbox.c: told of each call that may install a filter, before it is made. */
void preload_sandbox_watch(long number, long a, long b, long c);
/* Obeys the filters that came before an exec. */
void preload_sandbox_inherit(void);
bool preload_may_call(long number);
/* Whether the filters so far would let a new recording begin. */
bool preload_may_start(void);

typedef long preload_syscall_fn(long number, long a, long b, long c, long d,
				long e, long f);

/* Each gives what we are to call in place of libc's @name, which is @bound. */
void *preload_sandbox_import(const char *name, void *bound);
void *preload_mappings_import(const char *name, void *bound);

/* mappings.c: the size of ours, or of those that are part of VmData. */
uint64_t preload_own_bytes(bool only_data);
/* Reports them, and our own image, to a new instance. */
void preload_own_report(void);
/* As mlockall(), which is @lock_all, but leaves our mappings out. */
int preload_lock_all(int flags, int (*lock_all)(int flags));

/* memory.c */
#define PRELOAD_STATUS "/proc/thread-self/status"
int preload_memory_start(struct htally *tally);
/* While it is on, snapshots that follow each other closely share a reading. */
void preload_memory_ration(bool on);
/* Before the last snapshot, whose reading must be fresh or unknown. */
void preload_memory_end(void);
/* As the process ends: reads the gauges if they are @stale, and the account. */
void preload_memory_account(bool stale);

/* account.c. @former is the instance that came through fork(), or NULL. */
void preload_account_start(struct htally *tally, struct htally *former);
bool preload_is_watched_by_run(void);
void preload_account_poll(uint64_t rss);
/* Given how far RSS has risen since the start or the fork. */
void preload_account_end(int64_t growth);
/* For a new thread, whose stack libc has mapped. */
void preload_note_stack(uint32_t origin);

/* Gives the recording room for what may come until the next poll. */
void preload_reserve(void);
/* Before each new recording. */
void preload_room_choose(struct htally_opts *opts);
/* After it, with its result. True if a child found no room, which is reported. */
bool preload_room_refused(int err);
/* In the child of a process that has no recording. */
void preload_room_forked(void);

/* stack.c; on the main thread. */
void preload_stacks_start(void);
/* On any other: the size of the pages that hold its stack and variables, or 0. */
size_t preload_stack_block(const void **start);

/* aside.c: calls @fn on a stack of our own if it can, with signals blocked. */
void preload_call_aside(void (*fn)(void));

/* local.c; the second is for a forked child, whose instance may go. */
void preload_locals_start(void);
void preload_locals_leave(void);

#endif
