// SPDX-License-Identifier: MIT
#include "tools/top/stacks.h"

#include <math.h>

#include "tools/profile/holders.h"
#include "tools/util/cli.h"

static int by_key(const void *left, const void *right)
{
	const struct stack *a = left, *b = right;

	return (a->key > b->key) - (a->key < b->key);
}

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
		.purpose = holder->purpose ? holder->purpose : "",
		.depth = holders_stack(holders, holder, &frames),
	};
	for (size_t i = 0; i < stack->depth; i++)
		stack->frames[i] = frames[i];
}

/* Sorted by key. */
static struct stack_list collect(struct stacks *stacks,
				 const struct htally_recording *recording,
				 pid_t pid)
{
	const struct holders_query query = {
		.heap.view = stacks->view,
		.by = HOLDERS_BY_STACK | HOLDERS_BY_PURPOSE,
		.depth = stacks->depth,
	};
	struct holders holders;
	struct profile profile;
	struct stack_list list;

	if (!stacks->symbols)
		stacks->symbols = symbols_new();
	profile_init(&profile, stacks->symbols, recording, pid);
	holders_find(&holders, &profile, &query);
	list.count = holders.count;
	list.items = cli_resize(NULL, list.count, sizeof(*list.items));
	for (size_t i = 0; i < list.count; i++)
		copy_holder(&list.items[i], &holders, &holders.items[i]);
	holders_free(&holders);
	profile_exit(&profile);
	qsort(list.items, list.count, sizeof(*list.items), by_key);
	return list;
}

/* A stack that has freed all it held stays in the list, with its fall. */
static void compare(struct stack_list *now, const struct stack_list *base)
{
	const size_t count = now->count;

	now->items = cli_resize(now->items, count + base->count,
				sizeof(*now->items));
	for (size_t i = 0; i < count; i++)
		now->items[i].change = now->items[i].bytes;
	for (size_t i = 0; i < base->count; i++) {
		const struct stack *old = &base->items[i];
		struct stack *same =
			bsearch(old, now->items, count, sizeof(*old), by_key);

		if (!same) {
			same = &now->items[now->count++];
			*same = *old;
			same->bytes = same->margin = 0;
		}
		same->change = same->bytes - old->bytes;
	}
}

void stacks_read(struct stacks *stacks, const struct target *target)
{
	struct stack_list now = collect(stacks, target->recording, target->pid);

	if (stacks->base && !stacks->base_stacks.items)
		stacks->base_stacks = collect(stacks, stacks->base, 0);
	if (stacks->base)
		compare(&now, &stacks->base_stacks);
	free(stacks->items);
	stacks->items = now.items;
	stacks->count = now.count;
	stacks->available = htally_recording_has_profile(target->recording);
	stacks->total = 0;
	for (size_t i = 0; i < now.count; i++)
		stacks->total += now.items[i].bytes;
}

void stacks_baseline(struct stacks *stacks, const struct htally_recording *base)
{
	stacks->base = base && htally_recording_has_profile(base) ? base : NULL;
	free(stacks->base_stacks.items);
	stacks->base_stacks = (struct stack_list){ 0 };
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
		    a->frames[i]->line != b->frames[i]->line)
			return false;
	return a->purpose == b->purpose;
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

static int largest_first(const void *left, const void *right, void *arg)
{
	const struct stack *a = left, *b = right;
	const struct sorting *sorting = arg;
	int order = 0;

	if (sorting->by_change)
		order = (a->change < b->change) - (a->change > b->change);
	if (!order)
		order = (a->bytes < b->bytes) - (a->bytes > b->bytes);
	if (!order)
		order = by_key(a, b);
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
