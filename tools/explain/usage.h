/* SPDX-License-Identifier: MIT */
/*
 * What a space had in use, by its exact counters. Nested spaces are left out.
 * Others may overlap without saying so, so they are added up only under
 * a preload that has malloc's heap and a runtime's.
 */
#ifndef HTALLY_TOOLS_EXPLAIN_USAGE_H
#define HTALLY_TOOLS_EXPLAIN_USAGE_H

#include "tools/explain/series.h"

struct usage {
	bool counted; /* else the rest is zero */
	bool whole;   /* it is of all spaces, and not just this one */
	uint32_t space;
	uint32_t spaces; /* how many have counted something */
	double live;
	double most_live; /* in any one space */
	double peak;
	uint64_t peak_ns;
	/* It fell between two points, the first at after_ns, and may have been more. */
	bool between;
	uint64_t after_ns;
	uint32_t largest; /* the purpose that had most of it */
	double largest_bytes;
};

/* Of the space with the highest peak. */
struct usage usage_read(const struct past *past);
/* Whether a row is of the spaces that @usage tells of. */
bool usage_has(const struct htally_recording *recording,
	       const struct usage *usage, uint32_t id);
/* The sum of their purposes. */
struct series usage_series(const struct past *past, const struct usage *usage);
/* The most that they are known to have had mapped; any space, with no counter. */
double usage_most_mapped(const struct past *past, const struct usage *usage);
/* With no counter, the samples'. @more, if given, gets their interval's reach up. */
struct series usage_estimate(const struct past *past,
			     const struct series *more);
/* True also of a host that counts, and has allocated nothing. */
bool usage_is_exact(const struct htally_recording *recording,
		    const struct usage *usage);

/* A gauge's last value; 0 if there is no such gauge. */
int64_t usage_gauge(const struct htally_recording *recording, const char *name);
/* Whether a preload has said that it can't read RSS now. */
bool usage_rss_unknown(const struct htally_recording *recording);
/*
 * The malloc preload's last reading of what is mapped, not raised to what is
 * used. 0 if it could not read that, and -1 for any other host.
 */
double usage_mapped_reading(const struct htally_recording *recording);

/* The most that RSS is known to have been; 0 without the gauges. */
double usage_peak_rss(const struct htally_recording *recording);

#endif
