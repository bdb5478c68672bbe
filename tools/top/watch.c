// SPDX-License-Identifier: MIT
#include "tools/top/watch.h"

#include <math.h>
#include <string.h>

#include "export/read/reader.h"
#include "hosts/preload/launch.h"
#include "lib/clock.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"

/* How far back an end looks for its start, where collections overlap. */
#define OVERLAP_MAX 256
/*
 * Findings go through the whole history and census. Waiting this many times as
 * long as they took keeps them to 1% of a CPU.
 */
#define FINDINGS_REST 100
#define FINDINGS_REST_MAX_NS (30 * NS_PER_S)

const char *const order_names[ORDERS] = {
	[ORDER_LIVE] = "live",	   [ORDER_ALLOC] = "alloc",
	[ORDER_GROWTH] = "net",	   [ORDER_PEAK] = "peak",
	[ORDER_CHANGE] = "change", [ORDER_NAME] = "name",
};

/* The time that rates cover. With no @from, it begins when the host did. */
struct span {
	const struct htally_snapshot *from;
	const struct htally_snapshot *to;
	double seconds; /* NAN if no time passed */
};

static uint64_t time_of(const struct htally_snapshot *snap)
{
	return snap ? htally_snapshot_stat(snap, HTALLY_STAT_TIME_NS) : 0;
}

static const struct htally_snapshot *sample_until(const struct watch *watch,
						  uint64_t time_ns)
{
	const struct htally_snapshot *snap, *found = NULL;

	for (size_t i = 0;
	     (snap = htally_recording_history(watch->target.recording, i)); i++)
		if (time_of(snap) <= time_ns)
			found = snap;
	return found;
}

/*
 * Only a live host on the system's clock has a time for its current counters.
 * The rates of any other end at its last sample.
 */
static struct span recent_span(const struct watch *watch)
{
	const bool live = watch_is_live(watch) &&
			  !(watch->target.recording->host_section.flags &
			    HTALLY_HOST_OWN_CLOCK);
	struct span span = {
		.to = live ? htally_recording_current(watch->target.recording) :
			     sample_until(watch, UINT64_MAX),
		.seconds = NAN,
	};
	const uint64_t end = time_of(span.to);

	if (live && watch->previous)
		span.from = htally_recording_current(watch->previous);
	else if (end > watch->every_ns)
		span.from = sample_until(watch, end - watch->every_ns);
	if (end > time_of(span.from))
		span.seconds = (double)(end - time_of(span.from)) / NS_PER_S;
	return span;
}

static struct htally_row row_in(const struct htally_snapshot *snap, uint32_t id)
{
	struct htally_row row = { 0 };

	if (snap && id < snap->count)
		htally_snapshot_row(snap, id, &row);
	return row;
}

static char *label_of(const struct htally_row *row, bool several_spaces)
{
	if (row->kind == HTALLY_ROW_MAPPED)
		return cli_format("mapped: %s", row->space);
	if (row->kind == HTALLY_ROW_SOURCE)
		return cli_format("source: %s/%s", row->space, row->name);
	if (row->kind == HTALLY_ROW_GAUGE)
		return cli_format("gauge: %s", row->name);
	if (several_spaces)
		return cli_format("%s/%s", row->space, row->name);
	return cli_format("%s", row->name);
}

static void add_line(struct watch *watch, const struct htally_row *row,
		     const struct span *span, bool several_spaces)
{
	const struct htally_row from = row_in(span->from, row->id);
	const struct htally_row to = row_in(span->to, row->id);
	const double unit = (double)row->unit_bytes;
	const double added = (double)(int64_t)(to.added - from.added);
	const double grown = (double)to.live - (double)from.live;
	const double base = (double)rows_live(&watch->baseline, row);
	const bool gauge = row->kind == HTALLY_ROW_GAUGE;
	const struct launch_gauge *known =
		gauge ? launch_gauge_named(row->name) : NULL;
	struct line line = {
		.kind = row->kind,
		.id = row->id,
		.label = label_of(row, several_spaces),
		.nested = htally_snapshot_nested(
			htally_recording_current(watch->target.recording),
			row->id),
		.percent = gauge ? HTALLY_NO_PERCENT : row->percent,
		.unknown = known && row->live == LAUNCH_UNKNOWN,
		.bytes = !gauge || (known && known->bytes),
	};

	line.values[ORDER_LIVE] = (double)row->live * unit;
	if (htally_doubtful(row->live, row->doubt))
		line.doubt = (double)row->doubt * unit;
	/* A count that races with a reading may be late, and so seem to fall. */
	line.values[ORDER_ALLOC] =
		gauge ? NAN : MAX_OF(added, 0) * unit / span->seconds;
	line.values[ORDER_GROWTH] = known && (known->peak || line.unknown) ?
					    NAN :
					    grown * unit / span->seconds;
	line.values[ORDER_PEAK] = (double)watch->peaks[row->id] * unit;
	line.values[ORDER_CHANGE] =
		watch->baseline_name ? ((double)row->live - base) * unit : NAN;
	watch->lines = cli_grow(watch->lines, watch->line_count, sizeof(line));
	watch->lines[watch->line_count++] = line;
}

static void free_lines(struct watch *watch)
{
	while (watch->line_count)
		free(watch->lines[--watch->line_count].label);
	free(watch->lines);
	watch->lines = NULL;
}

static double paused_ns(const struct htally_snapshot *snap)
{
	return snap ? (double)htally_snapshot_stat(snap,
						   HTALLY_STAT_GC_PAUSE_NS) :
		      0;
}

static void make_tables(struct watch *watch)
{
	const struct htally_snapshot *snap =
		htally_recording_current(watch->target.recording);
	const struct span span = recent_span(watch);
	struct htally_row row = { 0 };
	size_t spaces = 0;

	free_lines(watch);
	stacks_read(&watch->stacks, &watch->target);
	while (htally_snapshot_next(snap, &row))
		spaces += row.kind == HTALLY_ROW_MAPPED;
	for (row = (struct htally_row){ 0 }; htally_snapshot_next(snap, &row);)
		add_line(watch, &row, &span, spaces > 1);
	watch->paused_share = (paused_ns(span.to) - paused_ns(span.from)) /
			      NS_PER_S / span.seconds;
	watch_sort(watch, watch->order, watch->reversed);
}

/* Purposes come first, and gauges last. */
static int rank_of(const struct line *line)
{
	return line->kind == HTALLY_ROW_PURPOSE ? 0 : (int)line->kind;
}

static int compare_lines(const void *left, const void *right, void *arg)
{
	const struct line *a = left, *b = right;
	const struct watch *watch = arg;
	int order = 0;

	if (rank_of(a) != rank_of(b))
		return rank_of(a) - rank_of(b);
	if (watch->order != ORDER_NAME)
		order = (a->values[watch->order] < b->values[watch->order]) -
			(a->values[watch->order] > b->values[watch->order]);
	if (!order)
		order = strverscmp(a->label, b->label);
	return watch->reversed ? -order : order;
}

void watch_sort(struct watch *watch, enum order order, bool reversed)
{
	watch->order = order;
	watch->reversed = reversed;
	if (watch->line_count)
		qsort_r(watch->lines, watch->line_count, sizeof(*watch->lines),
			compare_lines, watch);
	stacks_sort(&watch->stacks, order == ORDER_CHANGE, reversed);
}

void watch_profile(struct watch *watch, enum htally_view view, size_t depth)
{
	stacks_choose(&watch->stacks, view, depth);
	stacks_read(&watch->stacks, &watch->target);
	watch_sort(watch, watch->order, watch->reversed);
}

static struct collection *add_collection(struct watch *watch)
{
	watch->collections =
		cli_grow(watch->collections, watch->collection_count,
			 sizeof(*watch->collections));
	watch->collections[watch->collection_count] = (struct collection){ 0 };
	return &watch->collections[watch->collection_count++];
}

static struct collection *collection_for(struct watch *watch,
					 const struct htally_event *end)
{
	const size_t count = watch->collection_count;

	for (size_t i = 1; i <= MIN_OF(count, OVERLAP_MAX); i++) {
		struct collection *open = &watch->collections[count - i];

		if (!open->end && open->start->cycle == end->cycle)
			return open;
	}
	return add_collection(watch);
}

static void make_collections(struct watch *watch)
{
	const struct htally_event *event, *request = NULL;

	watch->collection_count = 0;
	for (size_t i = 0;
	     (event = htally_recording_event(watch->target.recording, i));
	     i++) {
		if (event->kind == HTALLY_EVENT_GC_REQUEST && !request) {
			request = event;
		} else if (event->kind == HTALLY_EVENT_GC_START) {
			*add_collection(watch) = (struct collection){
				.request = request,
				.start = event,
			};
			request = NULL;
		} else if (event->kind == HTALLY_EVENT_GC_END) {
			collection_for(watch, event)->end = event;
		}
	}
	for (size_t i = 0, j = watch->collection_count; i + 1 < j; i++) {
		const struct collection older = watch->collections[i];

		watch->collections[i] = watch->collections[--j];
		watch->collections[j] = older;
	}
}

static void add_reading(struct watch *watch)
{
	const struct htally_snapshot *snap =
		htally_recording_current(watch->target.recording);
	struct reading *reading =
		&watch->trail[watch->readings++ % WATCH_TRAIL];

	reading->time_ns = time_of(snap);
	reading->count = snap->count;
	reading->live =
		cli_resize(reading->live, snap->count, sizeof(*reading->live));
	for (uint32_t id = 0; id < snap->count; id++)
		reading->live[id] = htally_snapshot_live(snap, id);
}

/* Only a reset lowers a peak that was more than the live value beside it. */
static bool peaks_were_reset(const struct htally_snapshot *before,
			     const struct htally_snapshot *now)
{
	for (uint32_t id = 0; id < before->count; id++) {
		const struct htally_row old = row_in(before, id);

		if (old.peak > old.live && row_in(now, id).peak < old.peak)
			return true;
	}
	return false;
}

/* We see values between the host's samples, and must not forget them. */
static void raise_peaks(struct watch *watch)
{
	const struct htally_snapshot *now =
		htally_recording_current(watch->target.recording);
	uint32_t kept = 0;

	if (watch->previous) {
		const struct htally_snapshot *before =
			htally_recording_current(watch->previous);

		kept = peaks_were_reset(before, now) ? 0 : before->count;
	}
	watch->peaks =
		cli_resize(watch->peaks, now->count, sizeof(*watch->peaks));
	for (uint32_t id = 0; id < now->count; id++) {
		const int64_t peak = row_in(now, id).peak;

		if (id >= kept || peak > watch->peaks[id])
			watch->peaks[id] = peak;
	}
}

static void make_findings(struct watch *watch)
{
	const uint64_t start = htally_system_ns(CLOCK_PROCESS_CPUTIME_ID);
	uint64_t cost;

	findings_free(&watch->findings);
	findings_read(&watch->findings, &watch->target, watch->stacks.symbols);
	cost = htally_system_ns(CLOCK_PROCESS_CPUTIME_ID) - start;
	watch->findings_reading = watch->readings;
	watch->findings_made_ns = htally_system_ns(CLOCK_MONOTONIC);
	watch->findings_due_ns =
		watch->findings_made_ns +
		MIN_OF(cost * FINDINGS_REST, FINDINGS_REST_MAX_NS);
}

static void digest(struct watch *watch)
{
	add_reading(watch);
	raise_peaks(watch);
	make_collections(watch);
	make_tables(watch);
}

void watch_start(struct watch *watch, struct target *target, uint64_t every_ns)
{
	*watch = (struct watch){
		.target = *target,
		.every_ns = every_ns,
		.stacks.depth = STACK_DEPTH_DEFAULT,
		.stacks.symbols = symbols_new(),
	};
	*target = (struct target){ .fd = -1 };
	digest(watch);
	make_findings(watch);
}

/* The last reading of a host that is gone must have its findings. */
static int load(struct watch *watch, bool *whole,
		const struct htally_error *error)
{
	if (!*whole) {
		const int ret =
			target_load(&watch->target, WATCH_LOAD_TABLES, error);

		if (ret || watch_is_live(watch))
			return ret;
		htally_recording_close(watch->target.recording);
		watch->target.recording = NULL;
		*whole = true;
	}
	return target_load(&watch->target, WATCH_LOAD, error);
}

int watch_refresh(struct watch *watch, const struct htally_error *error)
{
	struct htally_recording *old = watch->target.recording;
	bool whole =
		htally_system_ns(CLOCK_MONOTONIC) >= watch->findings_due_ns;
	int ret;

	watch->target.recording = NULL;
	ret = load(watch, &whole, error);
	if (ret) {
		watch->target.recording = old;
		return ret;
	}
	if (watch->previous != watch->base)
		htally_recording_close(watch->previous);
	watch->previous = old;
	digest(watch);
	if (whole)
		make_findings(watch);
	return 0;
}

static void drop_baseline(struct watch *watch)
{
	rows_free(&watch->baseline);
	stacks_baseline(&watch->stacks, NULL);
	if (watch->base != watch->previous &&
	    watch->base != watch->target.recording)
		htally_recording_close(watch->base);
	watch->base = NULL;
	free(watch->baseline_name);
	watch->baseline_name = NULL;
}

void watch_baseline_clear(struct watch *watch)
{
	drop_baseline(watch);
	if (watch->order == ORDER_CHANGE)
		watch->order = ORDER_LIVE;
	make_tables(watch);
}

void watch_baseline_now(struct watch *watch)
{
	drop_baseline(watch);
	if (!side_rows(&watch->baseline, &watch->target)) {
		watch->baseline_name = cli_format(
			"%s into the run",
			human_time(watch_stat(watch, HTALLY_STAT_TIME_NS))
				.text);
		watch->base = watch->target.recording;
		stacks_baseline(&watch->stacks, watch->base);
	}
	make_tables(watch);
}

int watch_baseline_from(struct watch *watch, const char *word)
{
	struct side side = { .target.fd = -1 };
	const int status = side_read(&side, word);

	if (!status) {
		drop_baseline(watch);
		watch->baseline = side.rows;
		side.rows = (struct rows){ 0 };
		watch->baseline_name = cli_format("%s", word);
		watch->base = side.target.recording;
		side.target.recording = NULL;
		stacks_baseline(&watch->stacks, watch->base);
		make_tables(watch);
	}
	side_free(&side);
	return status;
}

void watch_stop(struct watch *watch)
{
	drop_baseline(watch);
	findings_free(&watch->findings);
	stacks_free(&watch->stacks);
	free_lines(watch);
	free(watch->collections);
	free(watch->peaks);
	for (size_t i = 0; i < WATCH_TRAIL; i++)
		free(watch->trail[i].live);
	htally_recording_close(watch->previous);
	target_close(&watch->target);
}
