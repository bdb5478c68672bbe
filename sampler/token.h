/* SPDX-License-Identifier: MIT */
/*
 * A token is the right to do something that one thread does at a time: to take
 * a sample, or to use a stack buffer. Nobody waits to take one. A thread tries
 * once, and passes by if it loses.
 *
 * Callbacks run only under a token. So to remove one, a thread unlinks it and
 * then waits for whoever holds the token just then; later holders can't find
 * it.
 *
 * That holder may itself be inside a callback that waits to remove another. If
 * such waits form a circle, one of them gives up. The first choice is one whose
 * holder is stopped in some other callback than the one being removed, which
 * does no harm. The second is one that can report its failure.
 */
#ifndef HTALLY_SAMPLER_TOKEN_H
#define HTALLY_SAMPLER_TOKEN_H

#include "lib/process.h"

struct htally_token {
	uintptr_t holder;    /* a thread id, or 0 */
	uint64_t generation; /* releases so far */
	const void *running; /* the callback that the holder is in; its own */
};

static inline bool htally_token_try(struct htally_token *token)
{
	uintptr_t none = 0;

	/*
	 * [token] Pairs with the release below, or this holder could miss what
	 * the last one wrote. It also pairs with htally_token_wait(): either
	 * that sees us, or we see its callback unlinked. Were both missed, the
	 * callback could run after its argument was freed. arm64: CASAL.
	 */
	return !load_relaxed(&token->holder) &&
	       cas_seq(&token->holder, &none, htally_thread_id());
}

static inline void htally_token_release(struct htally_token *token)
{
	/*
	 * [token] Both pair with htally_token_wait(), and the second with the
	 * next try. Without them a remover could free what a callback was still
	 * reading. arm64: STLR.
	 */
	store_release(&token->generation, token->generation + 1);
	store_release(&token->holder, 0);
}

static inline bool htally_token_mine(const struct htally_token *token)
{
	return load_relaxed(&token->holder) == htally_thread_id();
}

enum htally_wait {
	HTALLY_WAIT_RELEASED,  /* the holder has finished, or there was none */
	HTALLY_WAIT_ELSEWHERE, /* it waits for us, in another callback */
	HTALLY_WAIT_CIRCLE,    /* it waits for us, in that very callback */
};

/*
 * Waits for the present holder to be done with @callback, which is unlinked.
 * Say if the caller @can_fail. Takes the mutex, and is no cancellation point.
 */
enum htally_wait htally_token_wait(struct htally_process *process,
				   const struct htally_token *token,
				   const void *callback, bool can_fail);

#endif
