// SPDX-License-Identifier: MIT
/*
 * The heap profiles of several processes as one. The page narrows that to a
 * process as it does to a label, so the featured ones are its labels.
 */
#include <math.h>

#include "tools/profile/garbage.h"
#include "tools/report/calls.h"
#include "tools/report/report.h"
#include "tools/tree/merge.h"
#include "tools/util/cli.h"

/* Each moment loads every process that ran then, so a crowd gets fewer. */
#define MOMENTS_MAX 32
#define MOMENTS_MIN 4
#define MOMENT_LOADS 2000

/* Rows of a Flat in page/types.d.ts, kept until a tour has ended. */
struct flat {
	double *numbers;
	size_t count;
};

struct site_sum {
	size_t site;
	double bytes;
	double variance;
	double objects;
	bool biased;
};

/* The function that held the most at a process's peak. */
struct leader {
	const char *name;
	double bytes;
	bool sure; /* it has enough samples, and more than the bytes with none */
};

struct merged {
	struct tree *tree;
	struct symbols *symbols;
	const struct featured *featured;
	struct calls calls;
	struct leader *leaders; /* by member */
	/* Of the heap at hand. */
	struct tour tour;
	struct map sums;		     /* by site */
	struct flat shares, reaches, totals; /* by process */
};

static void add_row(struct flat *flat, const double *row, size_t width)
{
	for (size_t i = 0; i < width; i++) {
		flat->numbers = cli_grow(flat->numbers, flat->count,
					 sizeof(*flat->numbers));
		flat->numbers[flat->count++] = row[i];
	}
}

#define ADD_ROW(flat, ...)                                                     \
	add_row(flat, (const double[]){ __VA_ARGS__ },                         \
		sizeof((const double[]){ __VA_ARGS__ }) / sizeof(double))

/* Empties @flat. */
static void put_flat(struct htally_json *json, const char *key,
		     struct flat *flat)
{
	htally_json_open(json, key, '[');
	for (size_t i = 0; i < flat->count; i++)
		report_number(json, NULL, report_shortened(flat->numbers[i]));
	htally_json_close(json, ']');
	free(flat->numbers);
	*flat = (struct flat){ 0 };
}

static void add_slice(struct merged *merged, const struct holders *holders,
		      double label)
{
	const struct holder *total = &holders->total;

	for (size_t i = 0; i < holders->heap.count; i++) {
		const struct share *share = &holders->heap.shares[i];
		const size_t site =
			calls_site(&merged->calls, holders, share->site);

		ADD_ROW(&merged->shares, label, (double)site,
			round(share->bytes),
			report_unless(share->site->biased, share->weight),
			share->objects);
	}
	for (size_t i = 0; i < holders->count; i++) {
		const struct holder *one = &holders->items[i];
		const size_t stack = calls_holder(&merged->calls, holders, one);

		if (report_has_reach(one))
			ADD_ROW(&merged->reaches, label, (double)stack,
				report_reach_down(one), report_reach_up(one));
	}
	if (holders->count)
		ADD_ROW(&merged->totals, label, round(total->bytes),
			report_unless(total->biased, round(total->low)),
			report_unless(total->biased, round(total->high)),
			total->objects);
}

static void find_leader(struct leader *leader, const struct holders *by_line)
{
	const struct holders_query query = { .heap = by_line->query.heap,
					     .by = HOLDERS_BY_FUNCTION,
					     .depth = 1 };
	const struct symbol *const *stack;
	struct holders holders;

	holders_find(&holders, by_line->profile, &query);
	for (size_t i = 0; i < holders.count && !leader->name; i++) {
		const struct holder *one = &holders.items[i];

		if (!one->made_up && holders_stack(&holders, one, &stack))
			*leader = (struct leader){
				stack[0]->name, one->bytes,
				!one->biased &&
					one->low >=
						MAX_OF(one->bytes / 2,
						       holders_missed(&holders))
			};
	}
	holders_free(&holders);
}

static void take_member(const struct holders *holders, void *arg)
{
	struct merged *merged = arg;
	const struct member *member = merged->tour.member;

	for (size_t i = 0; i < holders->heap.count; i++) {
		const struct share *share = &holders->heap.shares[i];
		const size_t site =
			calls_site(&merged->calls, holders, share->site);
		struct site_sum *sum =
			map_get(&merged->sums, MAP_KEY(site)) ?:
				map_add(&merged->sums, MAP_KEY(site),
					sizeof(*sum));

		sum->site = site;
		sum->bytes += share->bytes;
		sum->variance += share->bytes * share->weight;
		sum->objects += share->objects;
		sum->biased |= share->site->biased;
	}
	for (size_t i = 0; i < merged->featured->count; i++)
		if (merged->featured->members[i] == member)
			add_slice(merged, holders, (double)i);
	calls_forget_sites(&merged->calls);
	if (merged->tour.query.view == HTALLY_VIEW_PEAK)
		find_leader(&merged->leaders[member - merged->tree->members],
			    holders);
}

static void put_sums(struct htally_json *json, struct merged *merged,
		     const struct holders *all)
{
	struct flat flat = { 0 };

	for (size_t i = 0; i < merged->sums.count; i++) {
		const struct site_sum *sum = merged->sums.entries[i]->value;

		ADD_ROW(&flat, (double)sum->site, round(sum->bytes),
			report_unless(sum->biased, sum->variance / sum->bytes),
			sum->objects);
	}
	map_free(&merged->sums);
	put_flat(json, "shares", &flat);
	for (size_t i = 0; i < all->count; i++) {
		const struct holder *one = &all->items[i];
		const size_t stack = calls_holder(&merged->calls, all, one);

		if (report_has_reach(one))
			ADD_ROW(&flat, (double)stack, report_reach_down(one),
				report_reach_up(one));
	}
	put_flat(json, "reaches", &flat);
}

static void put_heap(struct htally_json *json, const char *key,
		     struct merged *merged, struct heap_query heap,
		     uint64_t at_ns)
{
	const struct holders_query query = { .heap = heap,
					     .by = HOLDERS_BY_LINE,
					     .depth = HOLDER_DEPTH };
	const struct merge_watcher watcher = { take_member, merged };
	struct holders all;
	char *coverage;

	tour_start(&merged->tour, merged->tree, &heap, at_ns);
	holders_merge_watched(&all, &merged->tour, merged->symbols, &query,
			      &watcher);
	coverage = merge_coverage(merged->tree, &merged->tour);
	/* The page adds the full stop. */
	coverage[strlen(coverage) - 1] = '\0';
	htally_json_open(json, key, '{');
	/* A view of the whole run is of no one time, so no point of a chart may be it. */
	htally_json_u64(
		json, "ns",
		MIN_OF(at_ns, htally_add_saturating(merged->tree->last_ns, 1)));
	htally_json_string(json, "coverage", coverage);
	report_number(json, "bytes", round(all.total.bytes));
	report_number(json, "low",
		      report_unless(all.total.biased, round(all.total.low)));
	report_number(json, "high",
		      report_unless(all.total.biased, round(all.total.high)));
	put_sums(json, merged, &all);
	htally_json_open(json, "sliced", '{');
	put_flat(json, "shares", &merged->shares);
	put_flat(json, "reaches", &merged->reaches);
	put_flat(json, "totals", &merged->totals);
	htally_json_close(json, '}');
	htally_json_close(json, '}');
	free(coverage);
	holders_free(&all);
}

/* Moments fall where much is live, so the crowd at the peak stands for them all. */
static size_t moments_afforded(const struct tree *tree, uint64_t peak_ns)
{
	size_t crowd = 1;

	for (size_t i = 0; i < tree->count; i++)
		crowd += tree->members[i].start_ns <= peak_ns &&
			 peak_ns <= tree->members[i].last_ns;
	return MIN_OF(MOMENTS_MIN + MOMENT_LOADS / crowd, MOMENTS_MAX);
}

static void put_heaps(struct htally_json *json, struct merged *merged,
		      const struct sizes *sizes, bool raw)
{
	uint64_t times[MOMENTS_MAX];
	const size_t count = report_times(
		sizes, times, moments_afforded(merged->tree, sizes->peak_ns));

	for (int view = 0; view < HTALLY_VIEWS; view++)
		put_heap(json, profile_view_name(view), merged,
			 (struct heap_query){ .view = view, .raw = raw },
			 TOUR_LAST);
	if (merged->tour.littered)
		put_heap(json, profile_view_name(VIEW_HELD), merged,
			 (struct heap_query){ .view = VIEW_HELD, .raw = raw },
			 TOUR_LAST);
	htally_json_open(json, "moments", '[');
	for (size_t i = 0; i < count; i++)
		put_heap(json, NULL, merged,
			 (struct heap_query){ .view = VIEW_HELD, .raw = raw },
			 times[i]);
	htally_json_close(json, ']');
}

static void put_members(struct htally_json *json, struct merged *merged)
{
	const struct featured *featured = merged->featured;

	htally_json_open(json, "processes", '[');
	for (size_t i = 0; i < featured->count; i++) {
		calls_label(&merged->calls, featured->members[i]->name);
		htally_json_u64(
			json, NULL,
			(size_t)(featured->members[i] - merged->tree->members));
	}
	htally_json_close(json, ']');
	htally_json_open(json, "leaders", '[');
	for (size_t i = 0; i < merged->tree->count; i++) {
		htally_json_open(json, NULL, '[');
		htally_json_string(json, NULL, merged->leaders[i].name ?: "");
		report_number(json, NULL, round(merged->leaders[i].bytes));
		htally_json_bool(json, NULL, merged->leaders[i].sure);
		htally_json_close(json, ']');
	}
	htally_json_close(json, ']');
}

static void put_notes(struct htally_json *json, const struct merged *merged)
{
	char *losses = merge_losses(merged->tree);
	const char *warning;

	htally_json_open(json, "notes", '[');
	if (losses)
		htally_json_string(json, NULL, losses);
	for (size_t i = 0; (warning = symbols_warning(merged->symbols, i)); i++)
		htally_json_string(json, NULL, warning);
	htally_json_close(json, ']');
	free(losses);
}

void report_merged(struct htally_json *json, struct tree *tree,
		   const struct sizes *sizes, const struct featured *featured,
		   struct symbols *symbols, bool raw)
{
	struct merged merged = { tree, symbols, featured,
				 .calls.labelled = true };

	if (!tour_has_profile(tree))
		return;
	merged.leaders = cli_resize(NULL, tree->count, sizeof(*merged.leaders));
	memset(merged.leaders, 0, tree->count * sizeof(*merged.leaders));
	htally_json_open(json, "profile", '{');
	put_heaps(json, &merged, sizes, raw);
	put_members(json, &merged);
	calls_put(json, &merged.calls);
	put_notes(json, &merged);
	htally_json_close(json, '}');
	calls_free(&merged.calls);
	free(merged.leaders);
}
