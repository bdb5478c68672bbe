// SPDX-License-Identifier: MIT
/*
 * Allocation samples. When a sample point falls inside a refill, the list is
 * cut just before that object, as a bump allocator would lower its limit. The
 * thread runs out there and asks again, and gets the tail: so the sample has
 * the stack of the call that really takes the object.
 *
 * The collector can't see a tail, so one that is still held at a collection is
 * garbage. The head of a fresh list then takes the sample's place.
 */
#include "hosts/boehm/boehm.h"

/* Free lists lie in arrays, by size, so neighbours never share one of these. */
#define TAILS 127

struct tail {
	GC_word list; /* whose it is, in disguise; 0 if nobody's */
	GC_word head; /* in disguise */
	uint64_t distance;
	uint64_t sweeps; /* when it was cut */
	size_t size;
	uint32_t count;
	int kind;
};

static _Thread_local struct {
	struct htally_thread sampler;
	bool ready;
	struct tail tails[TAILS];
} self;

static uint64_t sweeps;

static void __attribute__((noinline, cold)) set_up(void)
{
	preload_thread_init(&self.sampler);
	self.ready = true;
}

static void record(void *object, size_t size, int kind, const void *caller,
		   uint64_t distance)
{
	struct htally_allocation allocation = {
		.address = object,
		.size = size,
		.purpose = ledger_purposes[kind_of(kind)],
		.caller = caller,
	};

	htally_alloc_record(&self.sampler, &allocation, distance);
	/* Copies left on the stack would keep the object alive. */
	store(&allocation.address, NULL);
	gc.clear_stack(NULL);
}

static inline uint64_t pick(size_t size)
{
	return htally_alloc_due(&self.sampler, size) ?
		       htally_alloc_pick(&self.sampler, size) :
		       0;
}

bool samples_within(size_t bytes)
{
	return bytes > htally_alloc_leeway(&self.sampler);
}

void samples_offer(void *object, size_t size, int kind, const void *caller)
{
	uint64_t distance;

	if (unlikely(!self.ready))
		set_up();
	distance = pick(size);
	if (unlikely(distance))
		record(object, size, kind, caller, distance);
}

static struct tail *tail_for(const struct refill *refill)
{
	return &self.tails[(uintptr_t)refill->list / sizeof(void *) % TAILS];
}

static bool is_for(const struct tail *tail, const struct refill *refill)
{
	return unlikely(tail->list == GC_HIDE_POINTER(refill->list)) &&
	       tail->size == refill->size && tail->kind == refill->kind;
}

static void *hand_over_locked(void *arg)
{
	const struct refill *refill = arg;
	const struct tail *tail = tail_for(refill);

	if (tail->sweeps != load(&sweeps))
		return NULL;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	*refill->list = GC_REVEAL_POINTER(tail->head);
	return arg;
}

size_t samples_resume(const struct refill *refill)
{
	struct tail *tail = tail_for(refill);
	const size_t count = tail->count;

	if (!is_for(tail, refill) || !count)
		return 0;
	tail->count = 0;
	return gc.call_with_alloc_lock(hand_over_locked, (void *)refill) ?
		       count :
		       0;
}

static void cut(const struct refill *refill, size_t kept, size_t count,
		uint64_t distance)
{
	/*
	 * [sweeps] Pairs with samples_sweep_locked(). It is read before the
	 * list is cut. Read later, it could miss a sweep that freed the tail,
	 * and we would hand out freed objects. arm64: LDAR.
	 */
	const uint64_t now = __atomic_load_n(&sweeps, __ATOMIC_ACQUIRE);
	void *last = *refill->list;

	for (size_t i = 1; i < kept; i++)
		last = GC_NEXT(last);
	*tail_for(refill) = (struct tail){
		.list = GC_HIDE_POINTER(refill->list),
		.head = GC_HIDE_POINTER(GC_NEXT(last)),
		.distance = distance,
		.sweeps = now,
		.size = refill->size,
		.count = (uint32_t)(count - kept),
		.kind = refill->kind,
	};
	store(&GC_NEXT(last), NULL);
}

/* Passes objects up to the next sample, and returns its index, or @count. */
static size_t next_sample(size_t size, size_t index, size_t count,
			  uint64_t *distance)
{
	for (; samples_within((count - index) * size); index++) {
		const size_t passed = htally_alloc_leeway(&self.sampler) / size;

		(void)htally_alloc_due(&self.sampler, passed * size);
		index += passed;
		*distance = pick(size);
		if (*distance)
			return index;
	}
	(void)htally_alloc_due(&self.sampler, (count - index) * size);
	return count;
}

/* A tail that was dropped would stay for ever, or be reported as a leak. */
static bool may_cut(const struct refill *refill)
{
	const enum kind kind = kind_of(refill->kind);

	return kind != KIND_UNCOLLECTABLE &&
	       kind != KIND_ATOMIC_UNCOLLECTABLE && !gc.get_find_leak();
}

static void record_in_place(const struct refill *refill, size_t index,
			    size_t count, uint64_t distance)
{
	void *object = *refill->list;

	for (size_t at = 0; index < count; at++, object = GC_NEXT(object)) {
		if (at < index)
			continue;
		record(object, refill->size, refill->kind, refill->caller,
		       distance);
		index = next_sample(refill->size, index + 1, count, &distance);
	}
}

void samples_offer_list(const struct refill *refill, size_t count)
{
	struct tail *tail = tail_for(refill);
	uint64_t distance;
	size_t index;

	if (unlikely(!self.ready))
		set_up();
	if (is_for(tail, refill)) {
		distance = tail->distance;
		tail->list = 0;
	} else {
		distance = pick(refill->size);
	}
	if (unlikely(distance))
		record(*refill->list, refill->size, refill->kind,
		       refill->caller, distance);
	index = next_sample(refill->size, 1, count, &distance);
	if (likely(index == count))
		return;
	if (may_cut(refill))
		cut(refill, index, count, distance);
	else
		record_in_place(refill, index, count, distance);
}

/* A page with no survivor has lost its mark bits already. */
static void *survivor(void *object, void *arg __attribute__((unused)))
{
	return gc.base(object) == object && gc.is_marked(object) ? object :
								   NULL;
}

/* Not before the reclaim ends: what awaits a finalizer is marked late. */
void samples_sweep_locked(void)
{
	/*
	 * [sweeps] Pairs with cut(): a tail that was cut before this may have
	 * been freed, and must not be used. arm64: LDADDL.
	 */
	__atomic_add_fetch(&sweeps, 1, __ATOMIC_RELEASE);
	htally_sweep_samples(preload_tally, survivor, NULL);
}
