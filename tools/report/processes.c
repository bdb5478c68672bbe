// SPDX-License-Identifier: MIT
/* Several processes: how large each was, and their memory through time. */
#include <math.h>

#include "tools/report/report.h"
#include "tools/util/cli.h"

#define POINTS_MAX 1000
/* The page has this many colours. With more processes, one is for the others. */
#define BANDS_MAX 8

struct bands {
	size_t members[BANDS_MAX];
	size_t count;
};

static void put_process(struct htally_json *json, const struct tree *tree,
			const struct size *size)
{
	const struct member *member = size->member;
	char *operand = target_operand(member->target->path);

	htally_json_open(json, NULL, '{');
	htally_json_string(json, "name", member->name);
	htally_json_string(json, "target", member->target->path);
	htally_json_string(json, "operand", operand);
	if (member->parent)
		htally_json_u64(json, "parent",
				(size_t)(member->parent - tree->members));
	htally_json_string(json, "state", target_state(member->target));
	htally_json_u64(json, "startNs", member->start_ns);
	htally_json_u64(json, "lastNs", member->last_ns);
	report_number(json, "peak", round(size->peak));
	report_number(json, "live", round(size->live));
	if (member->source)
		report_number(json, "inherited", size->inherited);
	report_number(json, "rss", size->rss);
	report_number(json, "weight", round(size->weight));
	htally_json_close(json, '}');
	free(operand);
}

static bool above(const struct size *size, const struct size *other)
{
	return size->peak != other->peak ? size->peak > other->peak :
					   size < other;
}

/* Those with the highest peaks, the oldest first: a steady parent is the floor. */
static struct bands choose_bands(const struct sizes *sizes)
{
	const size_t count = sizes->tree->count;
	const size_t room = count > BANDS_MAX ? BANDS_MAX - 1 : count;
	const struct size *least = NULL;
	struct bands bands = { .count = 0 };

	for (size_t round = 0; round < room; round++) {
		const struct size *best = NULL;

		for (const struct size *size = sizes->of;
		     size < sizes->of + count; size++)
			if ((!least || above(least, size)) &&
			    (!best || above(size, best)))
				best = size;
		least = best ?: least;
	}
	for (size_t i = 0; least && i < count && bands.count < room; i++)
		if (!above(least, &sizes->of[i]))
			bands.members[bands.count++] = i;
	return bands;
}

static void put_point(struct htally_json *json, const struct sizes *sizes,
		      const struct bands *bands, uint64_t ns, double *own)
{
	double orphaned = sizes_at(sizes, ns, own), others = 0;

	htally_json_open(json, NULL, '{');
	htally_json_u64(json, "ns", ns);
	htally_json_open(json, "live", '[');
	for (size_t i = 0; i < bands->count; i++) {
		report_number(json, NULL, round(own[bands->members[i]]));
		orphaned -= own[bands->members[i]];
		own[bands->members[i]] = 0;
	}
	for (size_t i = 0; i < sizes->tree->count; i++)
		others += own[i];
	report_number(json, NULL, round(others));
	report_number(json, NULL, MAX_OF(round(orphaned - others), 0));
	htally_json_close(json, ']');
	htally_json_close(json, '}');
}

static int earliest_first(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

size_t report_times(const struct sizes *sizes, uint64_t *times, size_t room)
{
	size_t count = sizes_times(sizes, times, room - 2), kept = 0;

	times[count++] = sizes->peak_ns;
	times[count++] = sizes->tree->last_ns;
	qsort(times, count, sizeof(*times), earliest_first);
	for (size_t i = 0; i < count && times[i] <= sizes->tree->last_ns; i++)
		if (!kept || times[i] != times[kept - 1])
			times[kept++] = times[i];
	return kept;
}

static void put_points(struct htally_json *json, const struct sizes *sizes,
		       const struct bands *bands)
{
	double *own = cli_resize(NULL, sizes->tree->count, sizeof(*own));
	uint64_t times[POINTS_MAX];
	const size_t count = report_times(sizes, times, POINTS_MAX);

	htally_json_open(json, "points", '[');
	for (size_t i = 0; i < count; i++)
		put_point(json, sizes, bands, times[i], own);
	htally_json_close(json, ']');
	free(own);
}

void report_processes(struct htally_json *json, const struct sizes *sizes)
{
	const struct tree *tree = sizes->tree;
	const struct bands bands = choose_bands(sizes);

	htally_json_open(json, "family", '{');
	htally_json_u64(json, "startedNs",
			target_host(tree->members->target)->started_ns);
	htally_json_u64(json, "timeNs", tree->last_ns);
	report_number(json, "peak", round(sizes->peak));
	htally_json_u64(json, "peakNs", sizes->peak_ns);
	htally_json_bool(json, "estimated", sizes->estimated);
	htally_json_open(json, "processes", '[');
	for (size_t i = 0; i < tree->count; i++)
		put_process(json, tree, &sizes->of[i]);
	htally_json_close(json, ']');
	htally_json_open(json, "bands", '[');
	for (size_t i = 0; i < bands.count; i++)
		htally_json_u64(json, NULL, bands.members[i]);
	htally_json_close(json, ']');
	htally_json_close(json, '}');
	put_points(json, sizes, &bands);
}
