/* SPDX-License-Identifier: MIT */
/* A collected heap through a run, less its garbage. */
#ifndef HTALLY_TOOLS_EXPLAIN_SURVIVORS_H
#define HTALLY_TOOLS_EXPLAIN_SURVIVORS_H

#include "tools/explain/series.h"

/* By their samples, what survived the last collection before each point. */
struct series survivors_series(const struct past *past);
/* For too few collections to fill series_trend()'s stretches. @last is a mark. */
struct trend survivors_trend(const struct series *series, size_t last);
/* Whether a row counts memory that a collector looks after. */
bool row_is_collected(const struct htally_recording *recording, uint32_t id);
/*
 * Whether a point is the first to have some collection's survivors. Later ones
 * repeat those, beside counters that bound them less well.
 */
bool point_has_survivors(const struct past *past, size_t index);

#endif
