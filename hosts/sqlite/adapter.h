/* SPDX-License-Identifier: MIT */
/* What the adapter's files share. */
#ifndef HOSTS_SQLITE_ADAPTER_H
#define HOSTS_SQLITE_ADAPTER_H

#include <heaptally/heaptally.h>
#include <heaptally/sqlite.h>

#ifdef HTALLY_SQLITE_PRELOAD
#include "hosts/sqlite/weak.h"
#endif

struct htally_thread;

/* What this thread allocates for, or NULL. */
extern _Thread_local struct htally_purpose *htally_sqlite_current;

/* The outermost name wins. Returns the one to put back afterwards. */
static inline struct htally_purpose *
htally_sqlite_enter(enum htally_sqlite_use use)
{
	struct htally_purpose *before = htally_sqlite_current;

	if (!before)
		htally_sqlite_current = htally_sqlite_purpose(use);
	return before;
}

/* For the preload, which sets it before installing. */
extern struct htally_sqlite_tuning {
	bool uncounted;		    /* heap blocks are only sampled */
	void (*poll)(size_t bytes); /* runs on the allocator's slow path */
	struct htally_local *(*counters)(void); /* the calling thread's */
	void (*thread_init)(struct htally_thread *thread);
} htally_sqlite_tuning;

/* Whether SQLite's allocator may be changed now. */
bool htally_sqlite_is_idle(void);
/* Changes whenever the calling thread allocates through us. */
unsigned int htally_sqlite_heap_calls(void);

/* Registering may fail, so it all comes before anything is wrapped. */
int htally_sqlite_heap_register(struct htally *tally);
void htally_sqlite_heap_forget(void);
void htally_sqlite_heap_wrap(void);
void htally_sqlite_heap_unwrap(void);

int htally_sqlite_pages_register(struct htally *tally);
void htally_sqlite_pages_wrap(void);
void htally_sqlite_pages_unwrap(void);

#endif
