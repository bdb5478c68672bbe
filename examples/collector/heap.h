/* SPDX-License-Identifier: MIT */
/* The collector's own state. */
#ifndef COLLECTOR_HEAP_H
#define COLLECTOR_HEAP_H

#include <pthread.h>

#include "gc.h"
#include "pool.h"

/* The lock guards all that changes, and is held throughout a collection. */
struct gc {
	pthread_mutex_t lock;
	pthread_cond_t stopped; /* @running fell */
	pthread_cond_t resumed; /* @stopping was cleared */
	struct gc_thread *threads;
	unsigned int running; /* attached threads that are not parked */
	int attached;	      /* so far */
	bool stopping;

	struct pool pool;
	size_t max_blocks;
	size_t trigger; /* collect before taking more blocks than this */
	struct gc_stats stats;

	struct gc_config config;
	struct htally *tally;
	struct htally_gauge *live_gauge;
	struct htally_gc_kind *full;
	struct htally_gc_kind *with_census; /* apart, since it takes longer */
	struct htally_limit *young_limit;   /* on new objects; or NULL */
	bool young_full;  /* atomic, since its callback takes no lock */
	uint32_t types[]; /* heaptally's number for each of ours */
};

/* Waits out a collection that another thread has asked for. */
void gc_park_locked(struct gc *gc);
/*
 * Stops the world, collects, and starts it again. Returns true if that took a
 * census, which the caller ends once it has dropped the lock.
 */
bool gc_collect_locked(struct gc *gc, const char *reason);

/* These need the world stopped. @census is NULL unless one is being taken. */
void gc_mark_and_sweep(struct gc *gc, struct htally_census_writer *census);
void gc_sweep_and_report(const struct gc *gc, const struct block *block,
			 struct htally_census_writer *census);
void gc_retire_buffers(struct gc_thread *thread);
void gc_set_trigger(struct gc *gc);

/* The limit on new objects; see limit.c. */
int gc_limit_start(struct gc *gc);
bool gc_limit_reached(const struct gc *gc);
void gc_limit_renew(struct gc *gc);

#endif
