/* SPDX-License-Identifier: MIT */
#ifndef HTALLY_PURPOSES_LOCAL_H
#define HTALLY_PURPOSES_LOCAL_H

#include <heaptally/local.h>

#include "purposes/names.h"

/* htally_local_init(), for the instance that has @names. */
int htally_local_start(struct htally_local *local,
		       const struct htally_names *names);

#endif
