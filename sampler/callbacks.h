/* SPDX-License-Identifier: MIT */
/*
 * The callback list. Writers change it under the mutex, and the token holder
 * walks it with no lock. An unlinked node keeps its next pointer, so a walk
 * that stands on it goes on; it is reused only once that walk is over.
 */
#ifndef HTALLY_SAMPLER_CALLBACKS_H
#define HTALLY_SAMPLER_CALLBACKS_H

#include <heaptally/limit.h>
#include <heaptally/sampler.h>

#include "sampler/period.h"
#include "sampler/token.h"

enum htally_callback_state {
	HTALLY_CALLBACK_FREE,
	HTALLY_CALLBACK_LINKED,
	HTALLY_CALLBACK_UNLINKED, /* its remover is waiting for the walk */
	HTALLY_CALLBACK_RETIRED,  /* free once that walk is over */
};

struct htally_callback {
	struct htally_callback __rcu *next;
	struct htally_callbacks *list;
	htally_sample_fn *sample; /* one of these three */
	htally_collect_fn *collect;
	void (*check)(struct htally_callback *node, void *ctx);
	void *arg;
	struct htally_period period; /* an interval of 0 for every sample */
	uint64_t runs_from; /* this and the next are generations of the token */
	uint64_t retired_in;
	uint32_t state;
	struct {
		const struct htally_entry *entry;
		htally_limit_fn *fn;
		int64_t state;
	} limit; /* for @check; see limits.c */
};

struct htally_callbacks {
	struct htally_callback __rcu *head;
	struct htally_token *token;
	struct htally_process *process;
	struct htally_callback *pool;
	uint32_t capacity; /* 0 in htally_off(), whose one node is in no list */
};

int htally_callbacks_init(struct htally_callbacks *list, uint32_t capacity,
			  struct htally_token *token,
			  struct htally_process *process);
void htally_callbacks_exit(struct htally_callbacks *list);
/* Appends a copy of @model. @out is NULL, or points to a handle of its kind. */
int htally_callbacks_add(struct htally_callbacks *list,
			 const struct htally_callback *model, void *out);

/* The rest need the token. */

/* Returns whether there was any to call. */
bool htally_callbacks_collect(struct htally_callbacks *list, void *ctx);
/* Checks each limit, and returns how many there are. */
uint32_t htally_callbacks_check(struct htally_callbacks *list, void *ctx);
void htally_callbacks_run_shared(struct htally_callbacks *list,
				 const struct htally_snapshot *snap, void *ctx);
void htally_callbacks_run_due(struct htally_callbacks *list, uint64_t now,
			      const struct htally_snapshot *snap, void *ctx);
/* The earliest among those with their own interval, or HTALLY_OFF. */
uint64_t htally_callbacks_deadline(struct htally_callbacks *list);

#endif
