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
/* No object is disguised as this. */
#define NO_HOOK 1
/* The largest object that a thread has a list for. */
#define LISTED_MAX ((size_t)(GC_TINY_FREELISTS - 1) * GC_GRANULE_BYTES)
#define VERSION_8_3 0x80300

static _Thread_local struct {
	bool passing;	/* the next GC_generic_malloc() is counted above it */
	GC_word latest; /* the last single object, in disguise */
	size_t unpolled;
} self;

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

static void *hook_generic_malloc(size_t size, int kind)
{
	if (unlikely(!preload_tally) || self.passing) {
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

	if (unlikely(!preload_tally))
		return real(size, kind);
	self.passing = true;
	object = real(size, kind);
	self.passing = false;
	return single(object, kind, caller);
}

static void *hook_malloc_kind_global(size_t size, int kind)
{
	return outer(gc.malloc_kind_global, size, kind, CALLER);
}

static void *hook_generic_malloc_uncollectable(size_t size, int kind)
{
	return outer(gc.generic_malloc_uncollectable, size, kind, CALLER);
}

/*
 * Up to 8.2 the next few end in one of the hooks above, and from 8.3 they don't.
 * Each clears self.latest, and passes its result through this.
 */
static void *unless_counted(void *pointer, const void *caller)
{
	/* An aligned one may start inside its object. */
	void *object = pointer && preload_tally ? gc.base(pointer) : NULL;

	if (object && self.latest != GC_HIDE_POINTER(object))
		single(object, gc.get_kind_and_size(object, NULL), caller);
	return pointer;
}

/* For those that take small objects from a thread's list, which was counted. */
static void *if_large(void *pointer, const void *caller)
{
	if (pointer && gc.size(pointer) > SMALL_MAX)
		return unless_counted(pointer, caller);
	return pointer;
}

static void *hook_generic_malloc_ignore_off_page(size_t size, int kind)
{
	self.latest = 0;
	return unless_counted(gc.generic_malloc_ignore_off_page(size, kind),
			      CALLER);
}

static void *hook_malloc_ignore_off_page(size_t size)
{
	self.latest = 0;
	return unless_counted(gc.malloc_ignore_off_page(size), CALLER);
}

static void *hook_malloc_atomic_ignore_off_page(size_t size)
{
	self.latest = 0;
	return unless_counted(gc.malloc_atomic_ignore_off_page(size), CALLER);
}

static void *hook_malloc_explicitly_typed_ignore_off_page(size_t size,
							  GC_descr layout)
{
	self.latest = 0;
	return if_large(
		gc.malloc_explicitly_typed_ignore_off_page(size, layout),
		CALLER);
}

/* GC_realloc() ends here. */
static void *hook_generic_or_special_malloc(size_t size, int kind)
{
	if (kind_of(kind) != KIND_CUSTOM)
		return gc.generic_or_special_malloc(size, kind);
	self.latest = 0;
	return unless_counted(gc.generic_or_special_malloc(size, kind), CALLER);
}

/*
 * GC_posix_memalign() and GC_valloc() end here. Whether a small object comes
 * from a thread's list differs within 8.3. One that does moves the collector's
 * counter only with a refill, which changes self.latest.
 */
static void *hook_memalign(size_t alignment, size_t size)
{
	const size_t before = gc.get_bytes_since_gc();
	void *pointer;

	self.latest = NO_HOOK;
	pointer = gc.memalign(alignment, size);
	if (self.latest == NO_HOOK && alignment > GC_GRANULE_BYTES &&
	    gc.get_bytes_since_gc() != before)
		return unless_counted(pointer, CALLER);
	return if_large(pointer, CALLER);
}

/* In every version, these two pass no other hook unless they use a thread's list. */
static void *hook_gcj_malloc(size_t size, void *type)
{
	void *object;

	if (size < LISTED_MAX)
		return gc.gcj_malloc(size, type);
	self.latest = 0;
	object = gc.gcj_malloc(size, type);
	return object && gc.size(object) > LISTED_MAX ?
		       unless_counted(object, CALLER) :
		       object;
}

static void *hook_gcj_malloc_ignore_off_page(size_t size, void *type)
{
	self.latest = 0;
	return unless_counted(gc.gcj_malloc_ignore_off_page(size, type),
			      CALLER);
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

static void hook_generic_malloc_many(size_t size, int kind, void **list)
{
	const struct refill refill = { list, size, kind, CALLER };
	size_t count;

	if (unlikely(!preload_tally)) {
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

static void hook_free(void *object)
{
	if (preload_tally && object) {
		self.latest = 0;
		htally_free_note(preload_tally, object);
		ledger_free(object);
	}
	gc.free(object);
}

static void asked(void (*real)(void))
{
	if (preload_tally)
		collect_note_request("explicit");
	real();
	if (preload_tally) {
		collect_finish();
		preload_poll(0);
	}
}

static void hook_gcollect(void)
{
	asked(gc.gcollect);
}

static void hook_gcollect_and_unmap(void)
{
	asked(gc.gcollect_and_unmap);
}

/* clang-format off */
#define HOOK(name) { "GC_" #name, hook_##name }
static const struct hook hooks[] = {
	HOOK(generic_malloc), HOOK(malloc_kind_global),
	HOOK(generic_malloc_uncollectable), HOOK(generic_malloc_many),
	HOOK(generic_malloc_ignore_off_page), HOOK(free),
	HOOK(gcj_malloc), HOOK(gcj_malloc_ignore_off_page),
	HOOK(gcollect), HOOK(gcollect_and_unmap),
	/* libgc has room for one listener. */
	{ "GC_set_on_collection_event", collect_chain },
	{ "GC_get_on_collection_event", collect_chained },
}, hooks_8_3[] = {
	HOOK(malloc_ignore_off_page), HOOK(malloc_atomic_ignore_off_page),
	HOOK(malloc_explicitly_typed_ignore_off_page),
	HOOK(generic_or_special_malloc), HOOK(memalign),
};
/* clang-format on */

/* Each goes where libgc_find() found that function. */
static bool place(const struct hook *hook, size_t count)
{
	for (size_t run; count; hook += run, count -= run) {
		struct module first, next;

		module_find(&first, MODULE_AFTER_US, hook->name);
		for (run = 1; run < count; run++) {
			module_find(&next, MODULE_AFTER_US, hook[run].name);
			if (next.symbols != first.symbols)
				break;
		}
		if (first.symbols && !runtime_hook(&first, hook, run))
			return false;
	}
	return true;
}

void hooks_start(void)
{
	if (!place(hooks, sizeof(hooks) / sizeof(*hooks)) ||
	    (gc.get_version() >= VERSION_8_3 &&
	     !place(hooks_8_3, sizeof(hooks_8_3) / sizeof(*hooks_8_3))))
		runtime_missed();
}
