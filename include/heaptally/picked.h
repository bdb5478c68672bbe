/* SPDX-License-Identifier: MIT */
/* Samples that the runtime picks by a countdown of its own, as a JVM does. */
#ifndef HEAPTALLY_PICKED_H
#define HEAPTALLY_PICKED_H

#include <heaptally/alloc.h>

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/picked.h>
#endif

#endif
