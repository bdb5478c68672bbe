/* SPDX-License-Identifier: MIT */
/*
 * The preload for the Boehm collector.
 *
 *	hooks.c		the allocator's slow paths; its fast paths are untouched
 *	refill.c	the length of a free list
 *	samples.c	which objects are sampled
 *	ledger.c	bytes by kind, and the heap's size
 *	collect.c	what happens in a collection, and asking for one
 *	walk.c		visiting the survivors, and the census
 *	pages.c		the pages in use, which is far cheaper to learn
 *	guile.h		the types of Guile's objects
 *
 * The collector scans our data and thread-local storage, so an object's address
 * is kept there only in disguise. Functions named _locked need its allocator
 * lock; the world is running then, unless they say otherwise.
 */
#ifndef HOSTS_BOEHM_BOEHM_H
#define HOSTS_BOEHM_BOEHM_H

#include <heaptally/census.h>

#include "hosts/boehm/libgc.h"
#include "hosts/preload/runtime.h"

#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
/* Unordered: what they guard needs no order, or has the allocator lock's. */
#define load(word) __atomic_load_n(word, __ATOMIC_RELAXED)
#define store(word, value) __atomic_store_n(word, value, __ATOMIC_RELAXED)

/* The collector's own numbers, up to those that GC_new_kind() makes. */
enum kind {
	KIND_ATOMIC,
	KIND_NORMAL,
	KIND_UNCOLLECTABLE,
	KIND_ATOMIC_UNCOLLECTABLE,
	KIND_CUSTOM,
	KINDS
};

static inline enum kind kind_of(int number)
{
	if (likely(number < KIND_ATOMIC_UNCOLLECTABLE))
		return (enum kind)number;
	return number == KIND_ATOMIC_UNCOLLECTABLE &&
			       gc.malloc_atomic_uncollectable ?
		       KIND_ATOMIC_UNCOLLECTABLE :
		       KIND_CUSTOM;
}

struct amount {
	uint64_t bytes;
	uint64_t objects;
};

void hooks_start(void);

/* A call to GC_generic_malloc_many(). */
struct refill {
	void **list;
	size_t size;
	int kind;
	const void *caller;
};

/* Makes the call, and returns the length of the list. */
size_t refill_and_count(const struct refill *refill);

/* Whether a sample may fall among this thread's next @bytes. */
bool samples_within(size_t bytes);
void samples_offer(void *object, size_t size, int kind, const void *caller);
/* Fills the list with what was held back from it. Returns how many, or 0. */
size_t samples_resume(const struct refill *refill);
/* Offers a list of @count objects, and may hold back its tail. */
void samples_offer_list(const struct refill *refill, size_t count);
void samples_sweep_locked(void);

extern const char *const kind_names[KINDS];
extern struct htally_space *ledger_space;
/* All NULL with exact=0. */
extern struct htally_purpose *ledger_purposes[KINDS];

int ledger_start(struct htally *tally, const struct htally_opts *opts);
/* @objects of @size bytes each, the first of them at @first. */
void ledger_add(int kind, const void *first, size_t size, size_t objects);
void ledger_free(const void *object);
/* Takes the allocator lock if the heap's size has changed. */
void ledger_follow_heap(void);
void ledger_heap_locked(const struct GC_prof_stats_s *stats);
/* Frees what died. With @census, which may be NULL, reports the pages too. */
void ledger_settle_locked(struct htally_census_writer *census);
void ledger_stop(void);

int collect_start(struct htally *tally);
/* Sets the program's own listener, which we call after ours. */
void collect_chain(GC_on_collection_event_proc listener);
GC_on_collection_event_proc collect_chained(void);
/* Collects if a census is wanted. For where the program could collect too. */
void collect_if_wanted(void);
/* Writes out the census that a collection took, if one did. */
void collect_finish(void);
void collect_at_exit(struct htally *tally);
void collect_note_request(const char *reason);

void walk_start(struct htally *tally);
void walk_locked(struct amount live[KINDS],
		 struct htally_census_writer *census);

int pages_start(void);
void pages_note(const void *object);
/* The most that can be alive on the pages in use. */
void pages_bound_locked(struct amount most[KINDS]);

#endif
