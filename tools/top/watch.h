/* SPDX-License-Identifier: MIT */
/* What top knows of one host: its last reading, its past, and the baseline. */
#ifndef HTALLY_TOOLS_TOP_WATCH_H
#define HTALLY_TOOLS_TOP_WATCH_H

#include "tools/explain/findings.h"
#include "tools/target/side.h"
#include "tools/top/stacks.h"

#define WATCH_LOAD_TABLES                                                      \
	(HTALLY_LOAD_HISTORY | HTALLY_LOAD_EVENTS | HTALLY_LOAD_PROFILE)
#define WATCH_LOAD (WATCH_LOAD_TABLES | FINDINGS_LOAD)
/* How many of our own readings are kept: an idle host takes no samples. */
#define WATCH_TRAIL 128

enum order {
	ORDER_LIVE,
	ORDER_ALLOC,
	ORDER_GROWTH,
	ORDER_PEAK,
	ORDER_CHANGE,
	ORDER_NAME,
	ORDERS
};

extern const char *const order_names[ORDERS];

/* Amounts are bytes, or a gauge's value. Rates are a second; NAN if unknown. */
struct line {
	uint32_t kind;
	uint32_t id;
	char *label;
	int64_t percent;
	bool nested;  /* another space's lines have its bytes too */
	bool bytes;   /* false for a gauge whose unit is unknown */
	bool unknown; /* a gauge that its preload can't read now */
	double values[ORDER_NAME]; /* by enum order */
	double doubt; /* by which the live value may be low; 0 up to 1% */
};

struct collection {
	const struct htally_event *request; /* each may be NULL, but not both */
	const struct htally_event *start;   /* of these two */
	const struct htally_event *end;
};

struct reading {
	uint64_t time_ns;
	uint32_t count;
	int64_t *live; /* by id */
};

struct watch {
	struct target target;
	uint64_t every_ns;

	struct line *lines;
	size_t line_count;
	struct collection *collections; /* the newest first */
	size_t collection_count;
	struct stacks stacks;
	double paused_share; /* of recent time; NAN if unknown */

	/* They may be from an earlier reading than the tables. */
	struct findings findings;
	size_t findings_reading;
	uint64_t findings_made_ns; /* both on the monotonic clock */
	uint64_t findings_due_ns;

	enum order order;
	bool reversed;
	struct rows baseline;
	struct htally_recording *base; /* may also be the current or previous */
	char *baseline_name;	       /* NULL if there is none */

	struct htally_recording *previous;
	int64_t *peaks; /* by id */
	struct reading trail[WATCH_TRAIL];
	size_t readings;
};

static inline uint64_t watch_stat(const struct watch *watch,
				  enum htally_stat stat)
{
	return htally_snapshot_stat(
		htally_recording_current(watch->target.recording), stat);
}

static inline bool watch_is_live(const struct watch *watch)
{
	return target_is_running(&watch->target);
}

/* Takes over @target, which was opened with WATCH_LOAD. */
void watch_start(struct watch *watch, struct target *target, uint64_t every_ns);
/* Returns 0 or -errno, in silence. */
int watch_refresh(struct watch *watch, const struct htally_error *error);
void watch_stop(struct watch *watch);

void watch_sort(struct watch *watch, enum order order, bool reversed);
void watch_profile(struct watch *watch, enum htally_view view, size_t depth);
void watch_baseline_now(struct watch *watch);
/* @word is as for diff. Returns 0, or says why not and returns 1. */
int watch_baseline_from(struct watch *watch, const char *word);
void watch_baseline_clear(struct watch *watch);

#endif
