// SPDX-License-Identifier: MIT
#include "stats/nests.h"

/*
 * So many outermost collections keep their frames. Deeper ones share the rest as
 * a ring, so that starts with no end can't use the stack up.
 */
#define KEPT_FRAMES (HTALLY_GC_DEPTH / 2)

/* The two of a stack's and a frame's sums. */
enum {
	PAUSE,
	PAGES,
	SUMS
};

static struct htally_gc_frame *frame_at(struct htally_gc_stack *stack,
					uint64_t depth)
{
	return &stack->frames[depth < KEPT_FRAMES ?
				      depth :
				      KEPT_FRAMES + depth % KEPT_FRAMES];
}

/* The number of the nearest collection around @depth that has its frame. */
static uint64_t outer_of(struct htally_gc_stack *stack, uint64_t depth)
{
	uint64_t number;

	if (!depth)
		return 0;
	number = load_relaxed(&frame_at(stack, depth - 1)->cycle.number);
	return number || depth <= KEPT_FRAMES ?
		       number :
		       load_relaxed(
			       &stack->frames[KEPT_FRAMES - 1].cycle.number);
}

static struct htally_gc_cycle *push(struct htally_gc_stack *stack,
				    struct htally_event_body *event)
{
	const uint64_t depth = add_relaxed(&stack->depth, 1);
	struct htally_gc_frame *frame = frame_at(stack, depth);

	event->outer = outer_of(stack, depth);
	store_relaxed(&frame->kind, event->gc_kind);
	for (uint32_t i = 0; i < SUMS; i++)
		store_relaxed(&frame->counted[i],
			      load_relaxed(&stack->counted[i]));
	return &frame->cycle;
}

/* NULL if nothing is open, or if another thread is at the stack too. */
static struct htally_gc_frame *pop(struct htally_gc_stack *stack,
				   struct htally_event_body *event)
{
	uint64_t depth = load_relaxed(&stack->depth);

	/* One step, so that the depth can't go below 0. It orders nothing. */
	if (!depth || !cas_seq(&stack->depth, &depth, depth - 1))
		return NULL;
	event->outer = outer_of(stack, depth - 1);
	return frame_at(stack, depth - 1);
}

static void open_cycle(struct htally_gc_cycle *cycle,
		       const struct htally_event_body *event)
{
	store_relaxed(&cycle->start_ns, event->time_ns);
	store_relaxed(&cycle->reserved_pages, event->reserved_pages);
	/*
	 * [gc-cycle] Pairs with close_cycle(), which may run on another thread
	 * and would otherwise time the pause from an earlier start.
	 * arm64: STLR.
	 */
	store_release(&cycle->number, event->cycle);
}

/* Gives @event its number, pause and pages, if @cycle has a start. */
static void close_cycle(struct htally_gc_cycle *cycle,
			struct htally_event_body *event)
{
	/*
	 * [gc-cycle] Pairs with open_cycle(), or the start time could
	 * be an earlier collection's. arm64: SWPAL.
	 */
	event->cycle = exchange_seq(&cycle->number, 0);
	if (!event->cycle)
		return;
	event->duration_ns = htally_sub_saturating(
		event->time_ns, load_relaxed(&cycle->start_ns));
	event->pages = htally_sub_saturating(
		load_relaxed(&cycle->reserved_pages), event->reserved_pages);
}

/* The same on a stack. @inner gets what nested collections have counted. */
static void close_frame(struct htally_gc_stack *stack,
			struct htally_event_body *event, uint64_t *inner)
{
	struct htally_gc_frame *frame = pop(stack, event);

	if (!frame)
		return;
	close_cycle(&frame->cycle, event);
	if (!event->cycle)
		return;
	if (!event->gc_kind)
		event->gc_kind = (uint32_t)load_relaxed(&frame->kind);
	/* Another thread on this stack may have reused the frame meanwhile. */
	for (uint32_t i = 0; i < SUMS; i++)
		inner[i] =
			htally_sub_saturating(load_relaxed(&stack->counted[i]),
					      load_relaxed(&frame->counted[i]));
}

static struct htally_gc_stack *lent_to(struct htally_nests *nests,
				       const struct htally_gc_cycle *cycle)
{
	for (uint32_t i = 0; i < HTALLY_LENT_STACKS; i++)
		if (load_relaxed(&nests->borrowers[i]) == cycle)
			return &nests->lent[i];
	return NULL;
}

static struct htally_gc_stack *borrow(struct htally_nests *nests,
				      const struct htally_gc_cycle *cycle)
{
	struct htally_gc_stack *stack = lent_to(nests, cycle);

	for (uint32_t i = 0; !stack && i < HTALLY_LENT_STACKS; i++) {
		const struct htally_gc_cycle *none = NULL;

		/*
		 * [lent-stack] Pairs with give_back(), or the last borrower's
		 * sums could land in ours. arm64: CASAL.
		 */
		if (!load_relaxed(&nests->borrowers[i]) &&
		    cas_seq(&nests->borrowers[i], &none, cycle))
			stack = &nests->lent[i];
	}
	return stack;
}

static void give_back(struct htally_nests *nests, struct htally_gc_stack *stack)
{
	/*
	 * [lent-stack] Pairs with borrow(), which must find our sums added.
	 * arm64: STLR.
	 */
	if (!load_relaxed(&stack->depth))
		store_release(&nests->borrowers[stack - nests->lent], NULL);
}

void htally_nests_open(struct htally_nests *nests,
		       struct htally_gc_stack *stack,
		       struct htally_gc_cycle *cycle,
		       struct htally_event_body *start)
{
	if (!stack)
		stack = cycle ? borrow(nests, cycle) : &nests->common;
	if (stack)
		open_cycle(push(stack, start), start);
	if (cycle)
		open_cycle(cycle, start);
}

/*
 * The stack on which @cycle is to be closed, if any. A host may have copied
 * another start into it, and that then stands.
 */
static struct htally_gc_stack *close_borrower(struct htally_nests *nests,
					      struct htally_gc_cycle *cycle,
					      struct htally_event_body *end)
{
	struct htally_gc_stack *stack;
	struct htally_gc_frame *top;

	close_cycle(cycle, end);
	stack = lent_to(nests, cycle);
	if (!stack || !end->cycle)
		return stack;
	top = frame_at(stack, load_relaxed(&stack->depth) - 1);
	return load_relaxed(&top->cycle.number) == end->cycle ? stack : NULL;
}

struct htally_share htally_nests_close(struct htally_nests *nests,
				       struct htally_gc_stack *stack,
				       struct htally_gc_cycle *cycle,
				       uint64_t pause_ns,
				       struct htally_event_body *end)
{
	uint64_t inner[SUMS] = { 0 };
	struct htally_share own;

	if (!stack)
		stack = cycle ? close_borrower(nests, cycle, end) :
				&nests->common;
	if (stack)
		close_frame(stack, end, inner);
	if (pause_ns != HTALLY_GC_TIMED)
		end->duration_ns = pause_ns;
	end->duration_ns = MAX_OF(end->duration_ns, inner[PAUSE]);
	end->pages = MAX_OF(end->pages, inner[PAGES]);
	own.pause_ns = end->duration_ns - inner[PAUSE];
	own.pages = end->pages - inner[PAGES];
	if (!stack)
		return own;
	add_relaxed(&stack->counted[PAUSE], own.pause_ns);
	add_relaxed(&stack->counted[PAGES], own.pages);
	if (cycle)
		give_back(nests, stack);
	return own;
}
