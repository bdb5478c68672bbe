/* SPDX-License-Identifier: MIT */
/* One figure through a run, and the shapes that findings look for in it. */
#ifndef HTALLY_TOOLS_EXPLAIN_SERIES_H
#define HTALLY_TOOLS_EXPLAIN_SERIES_H

#include "tools/profile/past.h"

struct series {
	const struct past *past;
	double *values; /* in bytes, one for each point */
};

/* All 0 at first. */
struct series series_new(const struct past *past);
/* Adds a row's bytes, times @sign. */
void series_add(const struct series *series, uint32_t id, double sign);
void series_free(const struct series *series);

/* A steady rise, from the end of start-up to the last point that was given. */
struct trend {
	size_t first;
	size_t last;
	double gain; /* 0 if there is none */
	double rate; /* bytes a second */
};

struct trend series_trend(const struct series *series, size_t last);
/* How far a point lies above the trend's straight line. */
double trend_offset(const struct trend *trend, const struct series *series,
		    size_t index);

/* The last point before a fall that ends the run; or else the last of all. */
size_t series_before_fall(const struct series *series);

struct spike {
	size_t before;
	size_t top;
	size_t after;
};

/* Finds rises by @height that fall again. It counts all, and stores @room. */
size_t series_spikes(const struct series *series, size_t last, double height,
		     struct spike *spikes, size_t room);

#endif
