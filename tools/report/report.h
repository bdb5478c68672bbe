/* SPDX-License-Identifier: MIT */
/*
 * A report is a fixed page around one JSON object. The C side gathers figures
 * and findings, and the page draws them. page/types.d.ts has the schema.
 */
#ifndef HTALLY_TOOLS_REPORT_REPORT_H
#define HTALLY_TOOLS_REPORT_REPORT_H

#include <math.h>

#include "export/format/json-writer.h"
#include "tools/profile/holders.h"
#include "tools/explain/findings.h"
#include "tools/tree/sizes.h"

#define FEATURED_MAX 20

/* The members of a tree that the page can show alone, the most important first. */
struct featured {
	const struct member *members[FEATURED_MAX];
	size_t count;
};

/* From embed.sh: the page on each side of the data, and dygraphs' licence. */
extern const char report_page_head[];
extern const char report_page_tail[];
extern const char report_page_notice[];

/* JSON has no word for what is not finite, so that becomes 0. */
void report_number(struct htally_json *json, const char *key, double value);
/* In place of a variance, a bound or a reach that a biased sampler leaves unknown. */
static inline double report_unless(bool biased, double value)
{
	return biased ? -1 : value;
}

/* A holder that is exact needs no row of reaches. */
static inline bool report_has_reach(const struct holder *holder)
{
	return holder->biased || holder->high - holder->low >= 1;
}

static inline double report_reach_down(const struct holder *holder)
{
	return report_unless(holder->biased,
			     round(holder->bytes - holder->low));
}

static inline double report_reach_up(const struct holder *holder)
{
	return report_unless(holder->biased,
			     round(holder->high - holder->bytes));
}

/* Whole numbers stay exact. A fraction is worth its digits only in a small one. */
double report_shortened(double value);
/* As sizes_times(), with the peak's own time and the end. @room is at least 3. */
size_t report_times(const struct sizes *sizes, uint64_t *times, size_t room);

/* Each adds members to the open object; none if it has nothing to show. */
void report_host(struct htally_json *json, const struct target *target);
void report_timeline(struct htally_json *json,
		     const struct htally_recording *recording);
void report_stacks(struct htally_json *json, const struct target *target,
		   struct symbols *symbols, bool raw);
void report_census(struct htally_json *json, const struct target *target,
		   struct symbols *symbols);
void report_processes(struct htally_json *json, const struct sizes *sizes);
void report_merged(struct htally_json *json, struct tree *tree,
		   const struct sizes *sizes, const struct featured *featured,
		   struct symbols *symbols, bool raw);
/* Returns 0 or -errno. */
int report_page_profile(struct htally_json *json, int fd,
			const struct profile_opts *opts,
			const struct htally_error *error);

#endif
