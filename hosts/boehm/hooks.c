// SPDX-License-Identifier: MIT
/*
 * The functions that we stand in for. Small objects come from per-thread free
 * lists, libgc's or the runtime's own, and we see only their refills: those are
 * the failed limit checks. Every other object passes through here by itself.
 *
 * Finalizers run and allocate inside these calls, and an out-of-memory handler
 * may never return, so no state says "inside the allocator" for a whole call.
 */
#include "hosts/boehm/boehm.h"

#define CALLER __builtin_return_address(0)
/* Single objects poll once in this many bytes, which is about a refill. */
#define POLL_BYTES 2048

static _Thread_local struct {
	bool passing;	/* the next GC_generic_malloc() is counted above it */
	GC_word latest; /* the last single object, in disguise */
	size_t unpolled;
} self;

static bool found;

/* Another library's constructor may call before ours has run. */
static void __attribute__((noinline, cold)) find(const void *caller)
{
	preload_start();
	if (!libgc_find(caller)) {
		preload_warn("libgc was called, but can't be found");
		__builtin_trap();
	}
	/*
	 * [found] Pairs with recorded(). Without it another thread could call
	 * through gc while it is still NULL.
	 */
	__atomic_store_n(&found, true, __ATOMIC_RELEASE);
}

static inline bool recorded(const void *caller)
{
	/* [found] Pairs with find(), or gc could still read as NULL. */
	if (unlikely(!__atomic_load_n(&found, __ATOMIC_ACQUIRE)))
		find(caller);
	return likely(preload_tally);
}

static void poll_now(size_t bytes)
{
	ledger_follow_heap();
	collect_if_wanted();
	preload_poll(bytes);
}

static void *single(void *object, int kind, const void *caller)
{
	size_t size;

	/* A finalizer may have forked. */
	if (unlikely(!object || !preload_tally))
		return object;
	size = gc.size(object);
	ledger_add(kind, object, size, 1);
	samples_offer(object, size, kind, caller);
	self.unpolled += size;
	if (self.unpolled >= POLL_BYTES) {
		size = self.unpolled;
		self.unpolled = 0;
		poll_now(size);
	}
	self.latest = GC_HIDE_POINTER(object);
	return object;
}

PRELOAD_EXPORT void *GC_generic_malloc(size_t size, int kind)
{
	if (!recorded(CALLER) || self.passing) {
		self.passing = false;
		return gc.generic_malloc(size, kind);
	}
	return single(gc.generic_malloc(size, kind), kind, CALLER);
}

/* For those that may hand the request straight on to GC_generic_malloc(). */
static inline void *outer(void *(*real)(size_t, int), size_t size, int kind,
			  const void *caller)
{
	void *object;

	self.passing = true;
	object = real(size, kind);
	self.passing = false;
	return single(object, kind, caller);
}

PRELOAD_EXPORT void *GC_malloc_kind_global(size_t size, int kind)
{
	if (!recorded(CALLER))
		return gc.malloc_kind_global(size, kind);
	return outer(gc.malloc_kind_global, size, kind, CALLER);
}

PRELOAD_EXPORT void *GC_generic_malloc_uncollectable(size_t size, int kind)
{
	if (!recorded(CALLER))
		return gc.generic_malloc_uncollectable(size, kind);
	return outer(gc.generic_malloc_uncollectable, size, kind, CALLER);
}

PRELOAD_EXPORT void *GC_generic_malloc_ignore_off_page(size_t size, int kind)
{
	void *object;

	if (!recorded(CALLER))
		return gc.generic_malloc_ignore_off_page(size, kind);
	self.latest = 0;
	object = gc.generic_malloc_ignore_off_page(size, kind);
	if (self.latest == GC_HIDE_POINTER(object))
		return object;
	return single(object, kind, CALLER);
}

/* Returns how many objects are new to us. */
static size_t fill(const struct refill *refill)
{
	size_t count;

	self.latest = 0;
	count = refill_and_count(refill);
	/* It may have had GC_generic_malloc() make a list of one. */
	if (!count || !preload_tally ||
	    self.latest == GC_HIDE_POINTER(*refill->list))
		return 0;
	ledger_add(refill->kind, *refill->list, refill->size, count);
	return count;
}

PRELOAD_EXPORT void GC_generic_malloc_many(size_t size, int kind, void **list)
{
	const struct refill refill = { list, size, kind, CALLER };
	size_t count;

	if (!recorded(CALLER)) {
		gc.generic_malloc_many(size, kind, list);
		return;
	}
	/* First: it may collect, and a finalizer could use the new list up. */
	poll_now(PAGE_BYTES);
	count = samples_resume(&refill);
	if (!count)
		count = fill(&refill);
	if (count)
		samples_offer_list(&refill, count);
	collect_finish();
}

PRELOAD_EXPORT void GC_free(void *object)
{
	if (recorded(CALLER) && object) {
		self.latest = 0;
		htally_free_note(preload_tally, object);
		ledger_free(object);
	}
	gc.free(object);
}

static void asked(void (*const *real)(void), const void *caller)
{
	if (recorded(caller))
		collect_note_request("explicit");
	(*real)();
	if (preload_tally) {
		collect_finish();
		preload_poll(0);
	}
}

PRELOAD_EXPORT void GC_gcollect(void)
{
	asked(&gc.gcollect, CALLER);
}

PRELOAD_EXPORT void GC_gcollect_and_unmap(void)
{
	asked(&gc.gcollect_and_unmap, CALLER);
}

/* libgc has room for one listener. */
PRELOAD_EXPORT void GC_set_on_collection_event(GC_on_collection_event_proc fn)
{
	recorded(CALLER);
	collect_chain(fn);
}

PRELOAD_EXPORT GC_on_collection_event_proc GC_get_on_collection_event(void)
{
	recorded(CALLER);
	return collect_chained();
}
