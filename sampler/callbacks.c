// SPDX-License-Identifier: MIT
#include "sampler/callbacks.h"

#include <errno.h>
#include <string.h>

#include "lib/delay.h"
#include "lib/vm.h"

/*
 * Twice the limit: a node that a walk removes is not reused in that walk, and
 * every callback may replace itself.
 */
static uint32_t pool_nodes(const struct htally_callbacks *list)
{
	return 2 * list->capacity;
}

__cold int htally_callbacks_init(struct htally_callbacks *list,
				 uint32_t capacity, struct htally_token *token,
				 struct htally_process *process)
{
	list->token = token;
	list->process = process;
	list->capacity = capacity;
	list->pool = htally_vm_table(pool_nodes(list) * sizeof(*list->pool));
	return list->pool ? 0 : -ENOMEM;
}

void htally_callbacks_exit(struct htally_callbacks *list)
{
	htally_vm_unmap(list->pool, pool_nodes(list) * sizeof(*list->pool));
}

static bool full_locked(struct htally_callbacks *list)
{
	const struct htally_callback *node = rcu_load(list->head);
	uint32_t length = 0;

	for (; node; node = rcu_load(node->next))
		length++;
	return length >= list->capacity;
}

static struct htally_callback *find_free_locked(struct htally_callbacks *list)
{
	/*
	 * [token] Pairs with htally_token_release(). Without it we could refill
	 * a node that the last walk was still reading. arm64: LDAR.
	 */
	const uint64_t generation = load_acquire(&list->token->generation);

	for (uint32_t i = 0; i < pool_nodes(list); i++) {
		struct htally_callback *node = &list->pool[i];

		if (node->state == HTALLY_CALLBACK_FREE ||
		    (node->state == HTALLY_CALLBACK_RETIRED &&
		     node->retired_in != generation))
			return node;
	}
	return NULL;
}

/*
 * Finds the link that points to @old, and makes it point to @new. With @old
 * NULL, that appends.
 */
static void relink_locked(struct htally_callbacks *list,
			  const struct htally_callback *old,
			  struct htally_callback *new)
{
	struct htally_callback __rcu **link = &list->head;

	while (rcu_load(*link) != old) {
		/* A child may inherit a removal that was half done. */
		if (!rcu_load(*link))
			return;
		link = &rcu_load(*link)->next;
	}
	/*
	 * [callback-link] Pairs with next_runnable(). Without it a walk could
	 * find the node before its fields, and call a stale function.
	 * arm64: STLR.
	 */
	rcu_store(*link, new);
}

__cold int htally_callbacks_add(struct htally_callbacks *list,
				const struct htally_callback *model, void *out)
{
	struct htally_callback *node;

	if (!list->capacity) {
		if (out)
			memcpy(out, &list->pool, sizeof(void *));
		return 0;
	}
	htally_lock(list->process);
	node = full_locked(list) ? NULL : find_free_locked(list);
	if (node) {
		*node = *model;
		node->list = list;
		node->state = HTALLY_CALLBACK_LINKED;
		/*
		 * A callback that a callback adds waits for the next sample.
		 * Otherwise two that kept adding each other would never let the
		 * walk end.
		 */
		if (htally_token_mine(list->token))
			node->runs_from = list->token->generation + 1;
		/*
		 * Before it is linked, since it may run at once and read its
		 * own handle there.
		 */
		if (out)
			memcpy(out, &node, sizeof(void *));
		relink_locked(list, NULL, node);
	}
	htally_unlock(list->process);
	return node ? 0 : -ENOSPC;
}

/* A walk of this generation may stand on the node, so it is not free yet. */
static void retire_locked(struct htally_callback *node)
{
	node->retired_in = load_relaxed(&node->list->token->generation);
	store_relaxed(&node->state, HTALLY_CALLBACK_RETIRED);
}

__cold void htally_callback_remove(struct htally_callback *callback)
{
	struct htally_callbacks *list;
	enum htally_wait how = HTALLY_WAIT_ELSEWHERE;
	bool linked;

	if (!callback || !callback->list)
		return;
	list = callback->list;
	htally_lock(list->process);
	/* It may be removing itself while another thread waits to remove it. */
	linked = callback->state == HTALLY_CALLBACK_LINKED;
	if (linked) {
		relink_locked(list, callback, rcu_load(callback->next));
		store_relaxed(&callback->state, HTALLY_CALLBACK_UNLINKED);
	}
	/* Before waiting: the callback under way may want the mutex. */
	htally_unlock(list->process);
	if (!htally_token_mine(list->token))
		how = htally_token_wait(list->process, list->token, callback,
					false);
	if (!linked)
		return;
	htally_lock(list->process);
	if (how == HTALLY_WAIT_RELEASED)
		store_relaxed(&callback->state, HTALLY_CALLBACK_FREE);
	else
		retire_locked(callback);
	htally_unlock(list->process);
}

static bool runnable(const struct htally_callback *node)
{
	return load_relaxed(&node->state) == HTALLY_CALLBACK_LINKED &&
	       node->runs_from <= node->list->token->generation;
}

/*
 * The node that a walk stands on may have been unlinked, and so may those that
 * it still points to; they are skipped.
 */
static struct htally_callback *next_runnable(struct htally_callbacks *list,
					     struct htally_callback *node)
{
	do {
		/*
		 * [callback-link] Pairs with relink_locked(), or we could read
		 * a new node half filled. arm64: LDAR.
		 */
		node = node ? rcu_load(node->next) : rcu_load(list->head);
	} while (node && !runnable(node));
	return node;
}

bool htally_callbacks_collect(struct htally_callbacks *list, void *ctx)
{
	struct htally_callback *node = NULL;
	bool any = false;

	while ((node = next_runnable(list, node)))
		if (node->collect) {
			list->token->running = node;
			node->collect(ctx, node->arg);
			list->token->running = NULL;
			any = true;
		}
	return any;
}

uint32_t htally_callbacks_check(struct htally_callbacks *list, void *ctx)
{
	struct htally_callback *node = NULL;
	uint32_t limits = 0;

	while ((node = next_runnable(list, node)))
		if (node->check) {
			node->check(node, ctx);
			limits++;
		}
	return limits;
}

static void call(const struct htally_callback *node,
		 const struct htally_snapshot *snap, void *ctx)
{
	htally_delay(HTALLY_DELAY_CALLBACK);
	node->list->token->running = node;
	node->sample(snap, ctx, node->arg);
	node->list->token->running = NULL;
}

void htally_callbacks_run_shared(struct htally_callbacks *list,
				 const struct htally_snapshot *snap, void *ctx)
{
	struct htally_callback *node = NULL;

	while ((node = next_runnable(list, node)))
		if (node->sample && !node->period.interval)
			call(node, snap, ctx);
}

void htally_callbacks_run_due(struct htally_callbacks *list, uint64_t now,
			      const struct htally_snapshot *snap, void *ctx)
{
	struct htally_callback *node = NULL;

	while ((node = next_runnable(list, node)))
		if (node->period.interval &&
		    htally_period_advance(&node->period, now))
			call(node, snap, ctx);
}

uint64_t htally_callbacks_deadline(struct htally_callbacks *list)
{
	struct htally_callback *node = NULL;
	uint64_t deadline = HTALLY_OFF;

	while ((node = next_runnable(list, node)))
		if (node->period.interval)
			deadline = MIN_OF(deadline, node->period.deadline);
	return deadline;
}
