/* SPDX-License-Identifier: MIT */
/* Reading counters that others are still adding to. */
#ifndef HTALLY_PURPOSES_SUM_H
#define HTALLY_PURPOSES_SUM_H

#include "purposes/names.h"

/* Sums the first @count columns of one plane into @out. */
typedef void htally_pass_fn(void *source, enum htally_side side,
			    struct htally_cell *out, uint32_t count);

struct htally_sum {
	const struct htally_name *names;
	uint32_t count;
	struct htally_cell *added;
	struct htally_cell *removed;
	struct htally_cell *scratch;
};

/*
 * Fills added and removed so that their difference never exceeds what was
 * live at one moment during the call. A space's cells include its sources.
 */
void htally_sum(const struct htally_sum *sum, htally_pass_fn *pass,
		void *source);

/* The pass over this process's counters; @source is a struct htally_counters. */
void htally_pass_counters(void *source, enum htally_side side,
			  struct htally_cell *out, uint32_t count);

/* One side of column @id. Later loads are ordered after it. */
uint64_t htally_column_units(const struct htally_counters *counters,
			     enum htally_side side, uint32_t id);

/* Adds @rows rows, @stride bytes apart, to @out. */
void htally_cells_add(struct htally_cell *out, const struct htally_cell *first,
		      size_t stride, uint32_t rows, uint32_t count);

#endif
