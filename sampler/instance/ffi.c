// SPDX-License-Identifier: MIT
/* The inline functions as real symbols, from the same bodies. */
#define HTALLY_INLINE
#define HTALLY_REAL_SYMBOLS

#include <heaptally/heaptally.h>
