// SPDX-License-Identifier: MIT
/* Threads, and stopping them all at safepoints. */
#include "heap.h"

static void wait_for_resume(struct gc *gc)
{
	while (gc->stopping)
		pthread_cond_wait(&gc->resumed, &gc->lock);
}

void gc_attach(struct gc *gc, struct gc_thread *thread)
{
	*thread = (struct gc_thread){ .gc = gc, .tally = gc->tally };
	/* If this fails, the thread's samples only lack their stacks. */
	htally_thread_init(&thread->sampling, gc->tally);
	pthread_mutex_lock(&gc->lock);
	wait_for_resume(gc);
	thread->number = gc->attached++;
	thread->next = gc->threads;
	gc->threads = thread;
	gc->running++;
	pthread_mutex_unlock(&gc->lock);
}

void gc_detach(struct gc_thread *thread)
{
	struct gc *gc = thread->gc;
	struct gc_thread **link = &gc->threads;

	pthread_mutex_lock(&gc->lock);
	while (*link != thread)
		link = &(*link)->next;
	*link = thread->next;
	gc->running--;
	pthread_cond_signal(&gc->stopped);
	pthread_mutex_unlock(&gc->lock);
}

void gc_park_locked(struct gc *gc)
{
	if (!gc->stopping)
		return;
	gc->running--;
	pthread_cond_signal(&gc->stopped);
	wait_for_resume(gc);
	gc->running++;
}

void gc_park(struct gc_thread *thread)
{
	pthread_mutex_lock(&thread->gc->lock);
	gc_park_locked(thread->gc);
	pthread_mutex_unlock(&thread->gc->lock);
}

static void set_stopping(struct gc *gc, bool stopping)
{
	gc->stopping = stopping;
	/* Relaxed: see gc_safepoint(). */
	for (struct gc_thread *t = gc->threads; t; t = t->next)
		__atomic_store_n(&t->stop, stopping, __ATOMIC_RELAXED);
}

static bool collect(struct gc *gc)
{
	struct htally_census_writer census;

	if (!htally_census_begin(gc->tally)) {
		gc_mark_and_sweep(gc, NULL);
		return false;
	}
	htally_census_open(&census, gc->tally);
	gc_mark_and_sweep(gc, &census);
	htally_census_close(&census);
	return true;
}

/* A page is a block: those in use are reserved, out of the heap's limit. */
bool gc_collect_locked(struct gc *gc, const char *reason)
{
	bool census;

	htally_gc_request(gc->tally, gc->pool.space, reason, gc->pool.taken,
			  gc->max_blocks);
	set_stopping(gc, true);
	while (gc->running > 1)
		pthread_cond_wait(&gc->stopped, &gc->lock);
	htally_gc_start_as(gc->tally, NULL, gc->full, gc->pool.taken,
			   gc->max_blocks);
	census = collect(gc);
	htally_gc_end_as(gc->tally, NULL, census ? gc->with_census : NULL,
			 HTALLY_GC_TIMED, gc->pool.taken, gc->max_blocks);
	set_stopping(gc, false);
	pthread_cond_broadcast(&gc->resumed);
	return census;
}

void gc_collect(struct gc_thread *thread)
{
	bool census;

	pthread_mutex_lock(&thread->gc->lock);
	gc_park_locked(thread->gc);
	census = gc_collect_locked(thread->gc, "explicit");
	pthread_mutex_unlock(&thread->gc->lock);
	if (census)
		htally_census_end(thread->tally, NULL, 0);
}

void gc_exiting(struct gc_thread *thread)
{
	if (htally_census_exiting(thread->tally))
		gc_collect(thread);
}
