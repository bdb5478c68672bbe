// SPDX-License-Identifier: MIT
#include "sampler/token.h"

#include <sched.h>
#include <time.h>

#define YIELDS 64
#define NAP_NS 100000

/* On its thread's stack, and on the process's list while that thread waits. */
struct htally_waiter {
	struct htally_waiter *next;
	uintptr_t thread;
	const struct htally_token *token;
	uint64_t generation;
	const void *callback;
	bool can_fail;
};

static bool released(const struct htally_waiter *waiter)
{
	/*
	 * [token] Pairs with htally_token_release(), so that all that the
	 * callback did comes before our caller frees its argument.
	 */
	return !load_seq(&waiter->token->holder) ||
	       load_seq(&waiter->token->generation) != waiter->generation;
}

/* The holder that @waiter waits for, if that is waiting too; or else NULL. */
static const struct htally_waiter *
stopped_holder_locked(const struct htally_process *process,
		      const struct htally_waiter *waiter)
{
	const uintptr_t holder = load_relaxed(&waiter->token->holder);
	const struct htally_waiter *other = process->waiters;

	while (other && other->thread != holder)
		other = other->next;
	return released(waiter) ? NULL : other;
}

/* True if the waits lead back to @self, and it is for @self to give up. */
static bool must_give_up_locked(const struct htally_process *process,
				const struct htally_waiter *self)
{
	const struct htally_waiter *at = self;

	/* One step per waiter at most: the waits may circle without us. */
	for (const struct htally_waiter *step = process->waiters; step;
	     step = step->next) {
		const struct htally_waiter *next =
			stopped_holder_locked(process, at);

		if (!next || at->token->running != at->callback)
			return false;
		if (next == self)
			return true;
		if (next->can_fail && !self->can_fail)
			return false;
		at = next;
	}
	return false;
}

static __cold bool over_locked(const struct htally_process *process,
			       const struct htally_waiter *self,
			       enum htally_wait *how)
{
	if (!stopped_holder_locked(process, self)) {
		*how = HTALLY_WAIT_RELEASED;
		return released(self);
	}
	if (self->token->running != self->callback) {
		*how = HTALLY_WAIT_ELSEWHERE;
		return true;
	}
	*how = HTALLY_WAIT_CIRCLE;
	return must_give_up_locked(process, self);
}

/* It polls, since a holder can't make the system call that would wake it. */
static enum htally_wait wait_listed(struct htally_process *process,
				    struct htally_waiter *self)
{
	const struct timespec nap = { .tv_nsec = NAP_NS };
	struct htally_waiter **link = &process->waiters;
	enum htally_wait how;

	htally_lock(process);
	self->next = process->waiters;
	process->waiters = self;
	for (uint64_t round = 0; !over_locked(process, self, &how); round++) {
		htally_unlock(process);
		if (round < YIELDS)
			sched_yield();
		else
			nanosleep(&nap, NULL);
		htally_lock(process);
	}
	/* Still under the lock, or two in a circle could both give up. */
	while (*link != self) /* NOLINT(*NullDereference): it is listed */
		link = &(*link)->next;
	*link = self->next;
	htally_unlock(process);
	return how;
}

__cold enum htally_wait htally_token_wait(struct htally_process *process,
					  const struct htally_token *token,
					  const void *callback, bool can_fail)
{
	struct htally_waiter self = {
		.thread = htally_thread_id(),
		.token = token,
		/*
		 * [token] Pairs with htally_token_try(). It comes after the
		 * unlink, so a holder of any later generation can't have found
		 * the callback.
		 */
		.generation = load_seq(&token->generation),
		.callback = callback,
		.can_fail = can_fail,
	};
	enum htally_wait how;
	int cancel;

	if (released(&self))
		return HTALLY_WAIT_RELEASED;
	/* A cancelled thread would leave its stack on the list. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	how = wait_listed(process, &self);
	pthread_setcancelstate(cancel, NULL);
	return how;
}
