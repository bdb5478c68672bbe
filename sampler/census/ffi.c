// SPDX-License-Identifier: MIT
/* The inline functions of the census as real symbols, for FFI callers. */
#define HTALLY_INLINE

#include <heaptally/census.h>
