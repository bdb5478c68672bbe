/* SPDX-License-Identifier: MIT */
/* What /proc tells of other processes. It may be absent, or hide them. */
#ifndef HTALLY_TOOLS_TARGET_PROC_H
#define HTALLY_TOOLS_TARGET_PROC_H

#include <sys/types.h>

#include "lib/compiler.h"

/* The inode of its pid namespace, or 0. A @pid of 0 is this process. */
uint64_t proc_namespace(pid_t pid);
/* The id that the process has for itself. */
pid_t proc_inner_pid(pid_t pid);
/* When it started, in clock ticks since boot; 0 if there is none. */
uint64_t proc_start_ticks(pid_t pid);
/* False for a zombie too. */
bool proc_runs(pid_t pid);
/* The command that @pid runs, if it is a `heaptally run`; or 0. */
pid_t proc_supervised(pid_t pid);
/* Whether it exists, and we may not see its files. */
bool proc_denied(pid_t pid);

/* @path is the best way to the file: its own name if that leads there. */
typedef void proc_file_fn(const char *path, pid_t pid, void *arg);

/* Calls @fn for each file that @pid maps as a host maps its recording. */
void proc_shared_files(pid_t pid, proc_file_fn *fn, void *arg);
/* The same, for every process. */
void proc_all_shared_files(proc_file_fn *fn, void *arg);

#endif
