// SPDX-License-Identifier: MIT
/* The inline functions of sampling as real symbols, for FFI callers. */
#define HTALLY_INLINE
#define HTALLY_REAL_SYMBOLS

#include <heaptally/ahead.h>
#include <heaptally/alloc.h>
#include <heaptally/pins.h>
