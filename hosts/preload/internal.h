/* SPDX-License-Identifier: MIT */
/* What the base's files share. */
#ifndef HOSTS_PRELOAD_INTERNAL_H
#define HOSTS_PRELOAD_INTERNAL_H

#include "hosts/preload/launch.h"
#include "hosts/preload/preload.h"

/* Its preload is NULL until it has been read, or if it can't be. */
extern struct launch preload_launch;

/* Copies the launch out of the environment, which the program may overwrite. */
int preload_environment_read(void);
/* Leaves the environment as it would be without us. */
void preload_environment_restore(void);

/* Whether the calling process is one to record. */
bool preload_wanted(void);

/* Labels the samples of @tally with their threads' names. */
void preload_names_start(struct htally *tally);

/* The first comes before htally_new(), so that our own memory is left out. */
void preload_memory_prepare(void);
int preload_memory_start(struct htally *tally);
/* While it is on, snapshots that follow each other closely share a reading. */
void preload_memory_ration(bool on);

/* Gives the recording room for what may come until the next poll. */
void preload_reserve(void);

/* local.c; the second is for a forked child, whose instance may go. */
void preload_locals_start(void);
void preload_locals_leave(void);

#endif
