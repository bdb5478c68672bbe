/* SPDX-License-Identifier: MIT */
/* Read sections of the ring. All calls into liburcu are behind these two. */
#ifndef HTALLY_EXPORT_RCU_H
#define HTALLY_EXPORT_RCU_H

#include <heaptally/instance.h>

#include "export/ring.h"

/* @sampling: the thread holds the token, so that nothing can be published. */
int htally_rcu_enter(struct htally_ring *ring, enum htally_rcu mode,
		     bool sampling, bool forked);
void htally_rcu_leave(struct htally_ring *ring);

#endif
