// SPDX-License-Identifier: MIT
#include "sampler/token.h"

#include <sched.h>
#include <time.h>

#define YIELDS 64
#define NAP_NS 100000

/* On its thread's stack, and on the process's list while that thread waits. */
struct htally_waiter {
	struct htally_waiter *next;
	const struct htally_token *token;
	uint64_t generation;
	const void *callback;
	bool can_fail;
	/* Set by the token's holder, for as long as that is waiting too. */
	const struct htally_waiter *holder;
	bool elsewhere; /* the holder is not in @callback */
};

static bool released(const struct htally_waiter *waiter)
{
	/*
	 * [token] Pairs with htally_token_release(), so that all that the
	 * callback did comes before our caller frees its argument. arm64: LDAR.
	 */
	return !load_seq(&waiter->token->holder) ||
	       load_seq(&waiter->token->generation) != waiter->generation;
}

/*
 * Only a holder can say that it is stopped. Others can't tell whether its token
 * was taken by a signal handler, which goes on above the wait.
 */
static void tell_waiters_locked(const struct htally_process *process,
				const struct htally_waiter *self)
{
	for (struct htally_waiter *other = process->waiters; other;
	     other = other->next)
		if (htally_token_mine(other->token) && !released(other)) {
			other->holder = self;
			other->elsewhere =
				other->token->running != other->callback;
		}
}

/* The higher it is, the less harm the waiter does by giving up. */
static int rank_of(const struct htally_waiter *waiter)
{
	return waiter->elsewhere ? 2 : waiter->can_fail;
}

/* True if the waits lead back to @self, and it is for @self to give up. */
static bool must_give_up_locked(const struct htally_process *process,
				const struct htally_waiter *self)
{
	const struct htally_waiter *at = self;

	/* One step per waiter at most: the waits may circle without us. */
	for (const struct htally_waiter *step = process->waiters; step;
	     step = step->next) {
		at = at->holder;
		if (!at || rank_of(at) > rank_of(self))
			return false;
		if (at == self)
			return true;
	}
	return false;
}

static void unlist_locked(struct htally_process *process,
			  const struct htally_waiter *self)
{
	for (struct htally_waiter **link = &process->waiters; *link;) {
		if ((*link)->holder == self)
			(*link)->holder = NULL;
		if (*link == self)
			*link = self->next;
		else
			link = &(*link)->next;
	}
}

/* It polls, since a holder can't make the system call that would wake it. */
static enum htally_wait wait_listed(struct htally_process *process,
				    struct htally_waiter *self)
{
	const struct timespec nap = { .tv_nsec = NAP_NS };
	enum htally_wait how = HTALLY_WAIT_RELEASED;

	htally_lock(process);
	self->next = process->waiters;
	process->waiters = self;
	for (uint64_t round = 0; !released(self); round++) {
		tell_waiters_locked(process, self);
		if (must_give_up_locked(process, self)) {
			how = self->elsewhere ? HTALLY_WAIT_ELSEWHERE :
						HTALLY_WAIT_CIRCLE;
			break;
		}
		htally_unlock(process);
		if (round < YIELDS)
			sched_yield();
		else
			nanosleep(&nap, NULL);
		htally_lock(process);
	}
	/* Still under the lock, or two in a circle could both give up. */
	unlist_locked(process, self);
	htally_unlock(process);
	return how;
}

__cold enum htally_wait htally_token_wait(struct htally_process *process,
					  const struct htally_token *token,
					  const void *callback, bool can_fail)
{
	struct htally_waiter self = {
		.token = token,
		/*
		 * [token] Pairs with htally_token_try(). It comes after the
		 * unlink, so a holder of any later generation can't have found
		 * the callback. arm64: LDAR.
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
