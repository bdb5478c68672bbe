// SPDX-License-Identifier: MIT
#include "tools/tree/sizes.h"

#include <string.h>

#include "hosts/preload/launch.h"
#include "tools/explain/usage.h"
#include "tools/profile/exact.h"
#include "tools/profile/inherited.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"

/* Adding all members up takes a while, so it is done only where the sum is high. */
#define PEAK_TIMES 256
/* A heap seldom changes further without a point. */
#define TAIL_BYTES (2 << 20)
/* But it is looked at only at samples, and those may lie so many distances apart. */
#define TAIL_DISTANCES 16
/* Any process has this much private memory beside its heap. */
#define PROCESS_BYTES (2 << 20)

/* How long a member holds its memory, where that is in doubt. */
enum lasting {
	SHORTEST,
	LONGEST,
	ALWAYS /* even after it has exited */
};

/* What a child has once freed, it does not inherit again. */
static void take_inherited(struct size *size, const struct past *past,
			   uint32_t id)
{
	double left = inherited_bytes(past->recording, id);

	size->inherited += left;
	for (size_t i = 0; left > 0 && i < past->count; i++) {
		const double live =
			point_bytes(past->recording, &past->points[i], id);

		left = MAX_OF(MIN_OF(left, live), 0);
		size->steps[i].inherited += left;
	}
}

/* The first point that shows the end of a rise which only the last snapshot saw. */
static size_t find_tail(const struct size *size, const struct past *past)
{
	size_t first = past->count - 1, snapshots = 0;

	for (; first && size->steps[first - 1].own == size->live; first--)
		snapshots += !!past->points[first - 1].snap;
	return snapshots <= 1 ? first : 0;
}

static double fall_to(const struct step *step)
{
	return step[-1].own + step[-1].inherited - step->own - step->inherited;
}

/* Whether snapshots were thinned out between point @i and the one before. */
static bool has_gap(const struct past *past, size_t i)
{
	size_t before = i - 1, after = i;

	while (before && !past->points[before].snap)
		before--;
	while (!past->points[after].snap)
		after++;
	return past->points[before].snap &&
	       htally_snapshot_stat(past->points[after].snap,
				    HTALLY_STAT_SAMPLE) >
		       htally_snapshot_stat(past->points[before].snap,
					    HTALLY_STAT_SAMPLE) +
			       1;
}

/*
 * A large change makes a point at once. But the tail of a fall or of the last
 * rise shows only when the process wakes again, so it is dated to the point
 * before. So is any fall in a gap, lest two spikes be added that never met.
 */
static void backdate(struct size *size, const struct past *past)
{
	const size_t tail = find_tail(size, past);
	const double unsampled =
		TAIL_DISTANCES *
		(double)htally_snapshot_stat(&past->recording->current,
					     HTALLY_STAT_SAMPLE_BYTES);
	struct step *steps = size->steps;

	steps[size->step_count++] = steps[past->count - 1];
	for (size_t i = past->count - 1; i; i--) {
		const uint64_t early = MIN_OF(steps[i].ns, steps[i - 1].ns + 1);
		const double fall = fall_to(&steps[i]);
		const double slight = steps[i].own / 32 + TAIL_BYTES;
		size_t before = i - 1;
		bool falling;

		while (fall > 0 && before && fall_to(&steps[before]) == 0)
			before--;
		falling = fall > 0 && before && fall_to(&steps[before]) > 0;
		if (falling ? fall <= slight :
			      fall <= 0 && i == tail &&
				      -fall <= slight + unsampled)
			steps[i].ns = steps[i].late_ns = early;
		else if ((falling && fall <= slight + unsampled) ||
			 (fall > 0 && has_gap(past, i)))
			steps[i].ns = early;
	}
}

static void take_steps(struct size *size, const struct past *past,
		       const struct usage *usage)
{
	const struct htally_recording *recording = past->recording;
	const struct series used = usage->counted ? usage_series(past, usage) :
						    usage_estimate(past, NULL);

	size->step_count = past->count;
	size->steps = cli_resize(NULL, past->count + 1, sizeof(*size->steps));
	memset(size->steps, 0, past->count * sizeof(*size->steps));
	for (uint32_t id = 0; usage->counted && id < recording->name_count;
	     id++)
		if (usage_has(recording, usage, id))
			take_inherited(size, past, id);
	size->peak = MAX_OF(usage->peak - size->inherited, 0);
	size->peak_ns = size->member->start_ns + usage->peak_ns;
	for (size_t i = 0; i < past->count; i++) {
		struct step *step = &size->steps[i];

		step->ns = htally_add_saturating(size->member->start_ns,
						 past->points[i].ns);
		step->late_ns = step->ns;
		step->own = MAX_OF(used.values[i] - step->inherited, 0);
		size->live = step->own;
		if (step->own > size->peak) {
			size->peak = step->own;
			size->peak_ns = step->ns;
		}
	}
	backdate(size, past);
	series_free(&used);
}

/* Files and shared memory are other processes' too, as is what a fork hands down. */
static double private_gain(const struct past *past)
{
	const struct htally_recording *recording = past->recording;
	const int64_t id = gauge_id(recording, LAUNCH_GAUGE_RSS_ANON);
	double first = 0;

	if (id < 0)
		return 0;
	for (size_t i = 0;
	     recording->lineage.forked && first <= 0 && i < past->count; i++)
		first = (double)point_units(&past->points[i], (uint32_t)id);
	return (double)htally_snapshot_marks(&recording->current)[id].peak -
	       first;
}

static void measure(struct size *size)
{
	const struct htally_recording *recording =
		size->member->target->recording;
	struct usage usage;
	struct past past;

	past_read(&past, recording);
	usage = usage_read(&past);
	take_steps(size, &past, &usage);
	size->estimated = !usage_is_exact(recording, &usage);
	size->rss = usage_peak_rss(recording);
	size->weight = private_gain(&past);
	if (size->weight < size->peak + PROCESS_BYTES)
		size->weight = size->peak;
	past_free(&past);
}

static bool lasts(const struct size *size, enum lasting lasting)
{
	const uint32_t state = target_host(size->member->target)->state;

	return lasting == ALWAYS || state == HTALLY_HOST_LIVE ||
	       (lasting == LONGEST && state == HTALLY_HOST_DIED);
}

static uint64_t time_of(const struct step *step, enum lasting lasting)
{
	return lasting == SHORTEST ? step->ns : step->late_ns;
}

static struct step step_at(const struct size *size, uint64_t ns,
			   enum lasting lasting)
{
	size_t before = 0, after = size->step_count;

	if (!after || ns < size->steps[0].ns ||
	    (ns > size->steps[after - 1].ns && !lasts(size, lasting)))
		return (struct step){ 0 };
	while (after - before > 1) {
		const size_t middle = (before + after) / 2;

		*(time_of(&size->steps[middle], lasting) <= ns ? &before :
								 &after) =
			middle;
	}
	return size->steps[before];
}

/* As in tour.c, what is inherited counts only beyond what an elder has shown. */
static double total_at(const struct sizes *sizes, uint64_t ns,
		       enum lasting lasting, double *own)
{
	const struct member *members = sizes->tree->members;
	const size_t count = sizes->tree->count;
	/* For each: of what it hands down, and of what it and its siblings got. */
	double *shown = cli_resize(NULL, 2 * count, sizeof(*shown)), total = 0;

	for (size_t i = 0; i < count; i++) {
		const struct step step = step_at(&sizes->of[i], ns, lasting);
		double handed = 0;

		shown[2 * i + 1] = 0;
		if (members[i].source) {
			double *before =
				&shown[2 * (members[i].source - members) +
				       !members[i].parent];

			total += MAX_OF(step.inherited - *before, 0);
			handed = MIN_OF(*before, sizes->of[i].inherited);
			*before = MAX_OF(*before, step.inherited);
		}
		shown[2 * i] = step.own + MAX_OF(step.inherited, handed);
		total += step.own;
		if (own)
			own[i] = step.own;
	}
	free(shown);
	return total;
}

double sizes_at(const struct sizes *sizes, uint64_t ns, double *own)
{
	return total_at(sizes, ns, SHORTEST, own);
}

struct change {
	uint64_t ns;
	double own;
};

static int by_time(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return (a->ns > b->ns) - (a->ns < b->ns);
}

static size_t list_changes(const struct sizes *sizes, enum lasting lasting,
			   struct change **changes)
{
	size_t count = 0;

	for (size_t i = 0; i < sizes->tree->count; i++)
		count += sizes->of[i].step_count + 1;
	*changes = cli_resize(NULL, count, sizeof(**changes));
	count = 0;
	for (size_t i = 0; i < sizes->tree->count; i++) {
		const struct size *size = &sizes->of[i];
		struct step last = { 0 };

		for (size_t at = 0; at < size->step_count; at++) {
			(*changes)[count++] = (struct change){
				time_of(&size->steps[at], lasting),
				size->steps[at].own - last.own
			};
			last = size->steps[at];
		}
		if (!lasts(size, lasting) && last.ns < sizes->tree->last_ns)
			(*changes)[count++] =
				(struct change){ last.ns + 1, -last.own };
	}
	qsort(*changes, count, sizeof(**changes), by_time);
	return count;
}

/* From each of @room runs of changes, the time when own bytes were most. */
static size_t pick_times(const struct sizes *sizes, enum lasting lasting,
			 uint64_t *times, size_t room)
{
	struct change *changes;
	const size_t count = list_changes(sizes, lasting, &changes);
	const size_t stride = count / room + 1;
	size_t picked = 0, run = SIZE_MAX;
	double sum = 0, most = 0;

	for (size_t i = 0; i < count; i++) {
		sum += changes[i].own;
		if (i + 1 < count && changes[i + 1].ns == changes[i].ns)
			continue;
		if (i / stride != run)
			picked++;
		else if (sum <= most)
			continue;
		run = i / stride;
		most = sum;
		times[picked - 1] = changes[i].ns;
	}
	free(changes);
	return picked;
}

size_t sizes_times(const struct sizes *sizes, uint64_t *times, size_t room)
{
	return pick_times(sizes, SHORTEST, times, room);
}

static double find_peak(const struct sizes *sizes, enum lasting lasting,
			uint64_t *ns)
{
	uint64_t times[PEAK_TIMES];
	double peak = 0;

	for (size_t i = pick_times(sizes, lasting, times, PEAK_TIMES); i--;) {
		const double total = total_at(sizes, times[i], lasting, NULL);

		if (total >= peak) {
			peak = total;
			*ns = times[i];
		}
	}
	/* A member's own peak may lie between two of its steps. */
	for (size_t i = 0; i < sizes->tree->count; i++) {
		const struct size *size = &sizes->of[i];
		const double alone =
			size->peak +
			step_at(size, size->peak_ns, ALWAYS).inherited;

		if (alone > peak) {
			peak = alone;
			*ns = size->peak_ns;
		}
	}
	return peak;
}

static int heaviest_first(const void *left, const void *right)
{
	const struct size *a = *(const struct size *const *)left;
	const struct size *b = *(const struct size *const *)right;

	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return (a > b) - (a < b);
}

void sizes_read(struct sizes *sizes, struct tree *tree)
{
	*sizes = (struct sizes){
		.tree = tree,
		.of = cli_resize(NULL, tree->count, sizeof(struct size)),
		.largest = cli_resize(NULL, tree->count, sizeof(struct size *)),
	};
	for (size_t i = 0; i < tree->count; i++) {
		struct size *size = &sizes->of[i];

		*size = (struct size){ .member = &tree->members[i] };
		if (tree_load(tree, size->member,
			      HTALLY_LOAD_HISTORY | HTALLY_LOAD_PROFILE))
			measure(size);
		tree_unload(size->member);
		sizes->estimated |= size->estimated;
		sizes->largest[i] = size;
	}
	qsort(sizes->largest, tree->count, sizeof(struct size *),
	      heaviest_first);
	sizes->peak = find_peak(sizes, SHORTEST, &sizes->peak_ns);
	sizes->peak_high = MAX_OF(find_peak(sizes, LONGEST, &(uint64_t){ 0 }),
				  sizes->peak);
	sizes->live = total_at(sizes, UINT64_MAX, ALWAYS, NULL);
}

void sizes_free(struct sizes *sizes)
{
	for (size_t i = 0; i < sizes->tree->count; i++)
		free(sizes->of[i].steps);
	free(sizes->of);
	free(sizes->largest);
}

void sizes_print(FILE *file, const struct sizes *sizes, size_t limit)
{
	const size_t count = sizes->tree->count;
	char name[128];

	fprintf(file, "%9s %9s %9s %9s  %-7s process\n", "peak", "last",
		"inherited", "peak RSS", "state");
	for (size_t i = 0; i < MIN_OF(limit, count); i++) {
		const struct size *size = sizes->largest[i];

		fprintf(file, "%9s %9s %9s %9s  %-7s %s\n",
			human_size(size->peak).text,
			human_size(size->live).text,
			size->member->source ?
				human_size(size->inherited).text :
				"-",
			size->rss > 0 ? human_size(size->rss).text : "-",
			target_state(size->member->target),
			human_name(name, sizeof(name), size->member->name));
	}
	if (count > limit)
		fprintf(file, "%49s(%zu more)\n", "", count - limit);
}
