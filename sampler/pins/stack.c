// SPDX-License-Identifier: MIT
/*
 * The stack of an object in a watched window.
 *
 * A walk costs several times what the rest of an allocation does, and a watched
 * window may be the one that the allocator hands out again and again. So a window
 * has credit for walks, which at first is enough to fill it twice. When that runs
 * out it is renewed only as the budget allows, sooner for a window that has not
 * asked lately. Meanwhile its objects get just their caller, from a cache.
 */
#include <errno.h>

#include "lib/unwind/walk.h"
#include "sampler/instance/instance.h"

#define FIRST_CREDIT_WINDOWS 2
/* That is for walks of up to so long. Slower ones, as on a fiber, get less. */
#define QUICK_WALK_NS 1000
/* A window that is refused asks again after so many objects. */
#define HOT_OBJECTS 256
/* About what each costs to add and remove, with its neighbour's needless calls. */
#define HOT_OBJECT_NS UINT64_C(40)
/* With pins=auto, that cost may thin the windows down to this. */
#define HOT_LEVEL_MAX 6
#define LATELY_MS 1000
#define NS_PER_MS 1000000
/* One walk in so many is timed, and counted, for all of them. */
#define TIMED_WALKS 16
#define MODULES_AHEAD HTALLY_PIN_FRAMES
#define STRING_BYTES_AHEAD (UINT64_C(2) * HTALLY_STRING_MAX)
#define STACKS_AHEAD 8

/* heat.renewed_ms is 0 before the first credit, and this while that lasts. */
#define FIRST_CREDIT 1

static uint64_t padded(uint32_t frames)
{
	return htally_align(htally_interned_size(frames * sizeof(uint64_t)),
			    HTALLY_PIN_STACK_UNIT);
}

uint64_t htally_pins_stacks_need(const struct htally_pins *pins)
{
	return MIN_OF(load_relaxed(&pins->stacks.used) +
			      STACKS_AHEAD * padded(HTALLY_PIN_FRAMES),
		      HTALLY_PIN_STACKS_SIZE);
}

static bool has_ahead(const struct htally_region *region,
		      enum htally_section id, uint64_t bytes)
{
	return htally_room_has(&region->rooms[id],
			       htally_region_section(region, id),
			       MIN_OF(bytes, region->sections[id].size));
}

/* A walk may meet modules that the recording has not yet described. */
static bool has_room(const struct htally *tally)
{
	const struct htally_unwinder *unwinder = tally->alloc.unwinder;
	const struct htally_region *region = &tally->region;

	return !tally->growth.on ||
	       (has_ahead(region, HTALLY_SECTION_PIN_STACKS,
			  htally_pins_stacks_need(&tally->pins)) &&
		has_ahead(region, HTALLY_SECTION_STRINGS,
			  load_relaxed(&tally->strings.set.used) +
				  STRING_BYTES_AHEAD) &&
		(!unwinder ||
		 has_ahead(region, HTALLY_SECTION_MODULES,
			   (load_relaxed(&unwinder->modules.used) +
			    MODULES_AHEAD) *
				   sizeof(struct htally_module_record))));
}

/* Stacks are never dropped, so as the arena fills they get shorter, and fewer. */
static uint32_t depth_allowed(const struct htally_pins *pins)
{
	const uint64_t left = htally_sub_saturating(
		HTALLY_PIN_STACKS_SIZE, load_relaxed(&pins->stacks.used));

	if (left > HTALLY_PIN_STACKS_SIZE / 2)
		return HTALLY_PIN_FRAMES;
	if (left > HTALLY_PIN_STACKS_SIZE / 4)
		return 7;
	return left > HTALLY_PIN_STACKS_SIZE / 16 ? 3 : 1;
}

static uint32_t number_of(struct htally_pins *pins,
			  const struct htally_trace *trace, uint32_t flags)
{
	const uint32_t size = trace->depth * (uint32_t)sizeof(uint64_t);
	const struct htally_intern_key key = {
		.tag = flags | (trace->cut ? HTALLY_PIN_STACK_CUT : 0),
		.parts = { trace->frames },
		.sizes = { size },
		.payload = (uint32_t)(padded(trace->depth) -
				      htally_interned_size(size)),
	};
	const uint32_t id =
		size || flags ? htally_intern(&pins->stacks, &key) : 0;

	return id ? htally_pin_stack_number(id) : HTALLY_PIN_NO_STACK;
}

/* A host's walker has no frame for a return address, so it gives none when hot. */
static __noinline bool walk(struct htally_pinning *object, bool hot)
{
	struct htally_thread *thread = object->thread;
	struct htally *tally = thread->tally;
	struct htally_pins *pins = &tally->pins;
	uint64_t frames[HTALLY_PIN_FRAMES];
	struct htally_trace trace = {
		.frames = frames,
		.capacity =
			hot ? !thread->walk :
			      MIN_OF(depth_allowed(pins), tally->alloc.depth),
	};
	const int saved = errno;

	if (!object->retry && !has_room(tally))
		return false;
	/* The walker may allocate, or a signal handler that interrupts it. */
	if (!thread->busy && trace.capacity) {
		thread->busy = 1;
		htally_alloc_trace(thread, object->caller, &trace);
		thread->busy = 0;
	}
	errno = saved;
	if (!htally_region_writable(&tally->region))
		return false;
	object->stack = number_of(pins, &trace, hot ? HTALLY_PIN_STACK_HOT : 0);
	if (hot && !thread->busy)
		store_relaxed(htally_caller_slot(pins, object->caller),
			      htally_caller_key(object->caller) |
				      object->stack);
	return true;
}

/* A step towards each timing, so that a page fault or a preemption counts little. */
static void note_time(struct htally_pins *pins, uint64_t ns)
{
	const uint32_t before = load_relaxed(&pins->walk_ns);

	store_relaxed(&pins->walk_ns, ns > before && before < NS_PER_MS ?
					      before + before / 8 + 16 :
					      before - before / 8);
}

static int32_t first_credit(const struct htally_pins *pins)
{
	const uint64_t ns = pins->walks.ppm == HTALLY_OFF ?
				    0 :
				    load_relaxed(&pins->walk_ns);

	return (int32_t)((uint64_t)FIRST_CREDIT_WINDOWS *
			 pins->table.shape.window_size * QUICK_WALK_NS /
			 MAX_OF(ns, QUICK_WALK_NS));
}

/* After its first credit, a window's walks are charged to the budget. */
static __noinline bool walk_on_credit(struct htally_pinning *object,
				      bool charged)
{
	struct htally_thread *thread = object->thread;
	struct htally *tally = thread->tally;
	uint64_t start, end;

	if (++thread->pin_walks % TIMED_WALKS)
		return walk(object, false);
	start = htally_clock_now(&tally->clock);
	if (!walk(object, false))
		return false;
	end = htally_clock_now(&tally->clock);
	add_relaxed(&tally->pins.table.section->walks, TIMED_WALKS);
	/* Another library may have come to this address since it was cached. */
	store_relaxed(htally_caller_slot(&tally->pins, object->caller), 0);
	note_time(&tally->pins, end - start);
	if (charged)
		htally_budget_charge(&tally->pins.walks,
				     (end - start) * TIMED_WALKS, end);
	return true;
}

/* The table can't be made denser again, so this is for a cost that lasts. */
static void charge_hot(struct htally_pins *pins, uint32_t large_level,
		       uint64_t now)
{
	const uint32_t level = htally_pin_level(&pins->table);

	add_relaxed(&pins->table.section->walks_skipped, HOT_OBJECTS);
	/* It is no use against an object that is watched at any such level. */
	if (!pins->adapts || MAX_OF(level, large_level) >= HOT_LEVEL_MAX)
		return;
	htally_budget_charge(&pins->hot, HOT_OBJECTS * HOT_OBJECT_NS, now);
	if (htally_budget_has(&pins->hot, now, false))
		return;
	htally_pin_table_thin(&pins->table, level);
	htally_budget_forgive(&pins->hot, now);
}

/* Returns the window's new credit. */
static __noinline int32_t renew(const struct htally_pinning *object,
				struct htally_heat *heat)
{
	struct htally *tally = object->thread->tally;
	const int32_t window = (int32_t)tally->pins.table.shape.window_size;
	const uint32_t before = load_relaxed(&heat->renewed_ms);
	uint64_t now;
	uint32_t ms;

	if (!before) {
		store_relaxed(&heat->renewed_ms, FIRST_CREDIT);
		return first_credit(&tally->pins);
	}
	now = htally_clock_now(&tally->clock);
	ms = (uint32_t)(now / NS_PER_MS) | (FIRST_CREDIT + 1);
	if (htally_budget_has(&tally->pins.walks, now,
			      before != FIRST_CREDIT &&
				      ms - before < LATELY_MS)) {
		store_relaxed(&heat->renewed_ms, ms);
		return window;
	}
	charge_hot(&tally->pins, object->large_level, now);
	return -HOT_OBJECTS;
}

/* Races only blur the credit. */
bool htally_pins_stack(struct htally_pinning *object, struct htally_heat *heat,
		       uint32_t cost)
{
	struct htally *tally = object->thread->tally;
	int32_t credit = load_relaxed(&heat->credit);

	if (unlikely(!credit))
		credit = renew(object, heat);
	if (credit > 0) {
		store_relaxed(&heat->credit, (int32_t)htally_sub_saturating(
						     (uint64_t)credit, cost));
		return walk_on_credit(object, load_relaxed(&heat->renewed_ms) !=
						      FIRST_CREDIT);
	}
	store_relaxed(&heat->credit, credit);
	object->stack =
		htally_pins_hot_stack(&tally->pins, heat, object->caller);
	if (object->stack)
		return true;
	store_relaxed(&heat->credit, credit + 1);
	return walk(object, true);
}
