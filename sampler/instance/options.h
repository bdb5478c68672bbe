/* SPDX-License-Identifier: MIT */
/* Options: one table gives each key its field, range and default. */
#ifndef HTALLY_SAMPLER_INSTANCE_OPTIONS_H
#define HTALLY_SAMPLER_INSTANCE_OPTIONS_H

#include <heaptally/instance.h>

#include "lib/error.h"

/* Checks @given, which may be NULL or of another size, and adds defaults. */
int htally_opts_resolve(const struct htally_opts *given,
			struct htally_opts *out,
			const struct htally_error *error);

#endif
