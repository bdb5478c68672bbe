// SPDX-License-Identifier: MIT
#include "tools/top/stacks.h"

#include <math.h>

#include "tools/profile/changes.h"
#include "tools/util/cli.h"

static void copy_holder(struct stack *stack, const struct holders *holders,
			const struct holder *holder)
{
	const double bytes = holder->bytes;
	const struct symbol *const *frames;

	*stack = (struct stack){
		.key = holder->key,
		.bytes = bytes,
		.margin = MAX_OF(holder->high - bytes, bytes - holder->low),
		.change = NAN,
		.biased = holder->biased,
		.made_up = site_is_made_up(holder->site),
		.space = holder->space ? holder->space : "",
		.purpose = holder->purpose ? holder->purpose : "",
		.depth = holders_stack(holders, holder, &frames),
	};
	for (size_t i = 0; i < stack->depth; i++)
		stack->frames[i] = frames[i];
}

static void collect(struct holders *holders, struct profile *profile,
		    const struct stacks *stacks)
{
	const struct holders_query query = {
		.heap = { .view = stacks->shown, .raw = stacks->raw },
		.by = HOLDERS_BY_STACK | HOLDERS_BY_PURPOSE,
		.depth = stacks->depth,
	};

	holders_find(holders, profile, &query);
}

static void make_room(struct stacks *stacks, size_t count)
{
	stacks->items =
		cli_resize(stacks->items, count, sizeof(*stacks->items));
	stacks->count = count;
}

static void list_holders(struct stacks *stacks, const struct holders *now)
{
	make_room(stacks, now->count);
	for (size_t i = 0; i < now->count; i++)
		copy_holder(&stacks->items[i], now, &now->items[i]);
}

/* What one run has allocated includes all that it had allocated before. */
static bool is_nested(const struct stacks *stacks, const struct holders *now)
{
	const struct htally_host *a = htally_recording_host(stacks->base);
	const struct htally_host *b =
		htally_recording_host(now->profile->recording);

	return stacks->view == HTALLY_VIEW_ALLOCATED && a->pid == b->pid &&
	       a->started_ns == b->started_ns && a->instance == b->instance;
}

/* A stack that has freed all it held stays in the list, with its fall. */
static void list_changes(struct stacks *stacks, const struct holders *now)
{
	struct holders *base = &stacks->base_holders;
	struct changes changes;

	if (!base->profile) {
		profile_init(&stacks->base_profile, stacks->symbols,
			     stacks->base, 0);
		collect(base, &stacks->base_profile, stacks);
	}
	changes_find(&changes, base, now, is_nested(stacks, now));
	make_room(stacks, changes.count);
	for (size_t i = 0; i < changes.count; i++) {
		const struct change *change = &changes.items[i];
		const double sure = fabs(change_of(change)) - change->margin;
		struct stack *stack = &stacks->items[i];

		copy_holder(stack, change->side ? now : base, &change->holder);
		if (!change->side)
			stack->bytes = stack->margin = 0;
		stack->change = change_of(change);
		stack->biased = change_is_biased(change);
		if (sure >= 0.5)
			stack->sure_change = copysign(sure, stack->change);
	}
	changes_free(&changes);
}

static void forget_base(struct stacks *stacks)
{
	if (!stacks->base_holders.profile)
		return;
	holders_free(&stacks->base_holders);
	profile_exit(&stacks->base_profile);
}

void stacks_read(struct stacks *stacks, const struct target *target)
{
	const enum htally_view shown =
		heap_view(target->recording,
			  &(struct heap_query){ .view = stacks->view });
	struct holders now;
	struct profile profile;

	/* It changes by itself at a live host's first collection. */
	if (shown != stacks->shown)
		forget_base(stacks);
	stacks->shown = shown;
	profile_init(&profile, stacks->symbols, target->recording, target->pid);
	collect(&now, &profile, stacks);
	if (stacks->base)
		list_changes(stacks, &now);
	else
		list_holders(stacks, &now);
	stacks->available = htally_recording_has_profile(target->recording);
	stacks->coverage = profile_coverage(target->recording, &now);
	stacks->total = 0;
	for (size_t i = 0; i < now.count; i++)
		stacks->total += now.items[i].bytes;
	holders_free(&now);
	profile_exit(&profile);
}

void stacks_baseline(struct stacks *stacks, const struct htally_recording *base)
{
	stacks->base = base && htally_recording_has_profile(base) ? base : NULL;
	forget_base(stacks);
}

enum htally_view stacks_next_view(const struct stacks *stacks)
{
	/* With no survivors, that gives the live view, and the circle closes. */
	return (stacks->shown + 1) % PROFILE_VIEWS;
}

void stacks_choose(struct stacks *stacks, enum htally_view view, size_t depth)
{
	stacks->view = view;
	stacks->depth = MIN_OF(MAX_OF(depth, 1), STACK_DEPTH_MAX);
	stacks_baseline(stacks, stacks->base);
}

static bool agree(const struct stack *a, const struct stack *b)
{
	for (size_t i = 0; i < MIN_OF(a->depth, b->depth); i++)
		if (a->frames[i]->name != b->frames[i]->name ||
		    a->frames[i]->file != b->frames[i]->file ||
		    a->frames[i]->line != b->frames[i]->line)
			return false;
	return a->space == b->space && a->purpose == b->purpose;
}

long stacks_find(const struct stacks *stacks, const struct stack *stack)
{
	long found = -1;

	for (size_t i = 0; i < stacks->count; i++) {
		if (stacks->items[i].key == stack->key)
			return (long)i;
		if (found < 0 && agree(&stacks->items[i], stack))
			found = (long)i;
	}
	return found;
}

struct sorting {
	bool by_change;
	bool reversed;
};

static int falling(double a, double b)
{
	return (a < b) - (a > b);
}

static int largest_first(const void *left, const void *right, void *arg)
{
	const struct stack *a = left, *b = right;
	const struct sorting *sorting = arg;
	int order = 0;

	if (sorting->by_change && !a->sure_change != !b->sure_change)
		return a->sure_change ? -1 : 1;
	if (sorting->by_change)
		order = falling(a->sure_change, b->sure_change);
	if (sorting->by_change && !order)
		order = falling(a->change, b->change);
	if (!order)
		order = falling(a->bytes, b->bytes);
	if (!order)
		order = (a->key > b->key) - (a->key < b->key);
	return sorting->reversed ? -order : order;
}

void stacks_sort(struct stacks *stacks, bool by_change, bool reversed)
{
	struct sorting sorting = { by_change, reversed };

	if (stacks->count)
		qsort_r(stacks->items, stacks->count, sizeof(*stacks->items),
			largest_first, &sorting);
}

void stacks_warn(struct stacks *stacks)
{
	if (stacks->symbols)
		symbols_warn(stacks->symbols);
}

void stacks_free(struct stacks *stacks)
{
	stacks_baseline(stacks, NULL);
	free(stacks->items);
	if (stacks->symbols)
		symbols_free(stacks->symbols);
	*stacks = (struct stacks){ 0 };
}
