// SPDX-License-Identifier: MIT
/* The inline functions of the core as real symbols, for FFI callers. */
#define HTALLY_INLINE

#include <heaptally/counters.h>
#include <heaptally/local.h>
#include <heaptally/sampler.h>
