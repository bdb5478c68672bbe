// SPDX-License-Identifier: MIT
/*
 * Each process is scaled to its own counters, and their samples are
 * independent, so the reaches of their intervals add up as squares.
 */
#include "tools/tree/merge.h"

#include <math.h>

#include <heaptally/alloc.h>

#include "export/format/losses.h"
#include "tools/profile/inherited.h"
#include "tools/profile/notes.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"

#define FEW_SAMPLES 8

struct sum {
	size_t place; /* among the holders, plus 1 */
	double down, up;
	struct htally_estimate
		raw; /* not scaled; of those with few samples of it */
};

struct merging {
	struct holders *all;
	const struct merge_watcher *watcher; /* or NULL */
	struct map sums;		     /* by a holder's key */
	struct sum total;
	double missed; /* bytes that have no sample, in all processes */
};

static struct sum *sum_for(struct merging *merging, const struct holder *one,
			   const char *process)
{
	const struct map_words key = {
		one->key,
		merging->all->query.by & HOLDERS_BY_PROCESS ?
			(uintptr_t)process :
			0,
		0,
	};

	return map_get(&merging->sums, MAP_KEY(key)) ?:
		       map_add(&merging->sums, MAP_KEY(key),
			       sizeof(struct sum));
}

static void add_figures(struct holder *to, struct sum *sum,
			const struct holder *one)
{
	const double variance =
		to->weight * to->bytes + one->weight * one->bytes;

	to->bytes += one->bytes;
	to->weight = to->bytes > 0 ? variance / to->bytes : 0;
	to->biased |= one->biased;
	to->objects += one->objects;
	to->object_variance += one->object_variance;
	to->followed += one->followed;
	for (size_t i = 0; i < HTALLY_LIFETIME_CLASSES; i++)
		to->lifetimes[i] += one->lifetimes[i];
	sum->down += pow(one->bytes - one->low, 2);
	sum->up += pow(one->high - one->bytes, 2);
}

/* It has no figures yet, and outlasts the recording. */
static struct holder copy_of(const struct holders *holders,
			     const struct holder *one, const char *process)
{
	const struct symbol *const *stack;
	const size_t depth = holders_stack(holders, one, &stack);
	const struct holder copy = {
		.space = one->space,
		.purpose = one->purpose,
		.type = one->type,
		.label = one->label,
		.module = one->module,
		.made_up = one->made_up,
		.key = one->key,
		.process = process,
		.stack = cli_resize(NULL, depth + 1, sizeof(struct symbol *)),
		.depth = depth,
	};

	for (size_t i = 0; i < depth; i++)
		copy.stack[i] = stack[i];
	return copy;
}

static void add_holders(struct merging *merging, const struct holders *holders,
			const char *process)
{
	struct holders *all = merging->all;

	for (size_t i = 0; i < holders->count; i++) {
		const struct holder *one = &holders->items[i];
		struct sum *sum = sum_for(merging, one, process);
		struct holder *to;

		if (!sum->place) {
			all->items = cli_grow(all->items, all->count,
					      sizeof(*all->items));
			all->items[all->count] = copy_of(holders, one, process);
			sum->place = ++all->count;
		}
		to = &all->items[sum->place - 1];
		to->processes++;
		to->most = MAX_OF(to->most, one->bytes);
		holder_keep_shared_names(to, one);
		add_figures(to, sum, one);
	}
	add_figures(&all->total, &merging->total, &holders->total);
	merging->missed += holders_missed(holders);
}

static void add_member(struct merging *merging, const struct tour *tour,
		       struct symbols *symbols)
{
	const struct target *target = tour->member->target;
	const char *process = symbols_intern(symbols, tour->member->name);
	struct holders_query query = merging->all->query;
	struct profile profile;
	struct holders holders;

	query.heap = tour->query;
	query.by &= ~HOLDERS_BY_PROCESS;
	profile_init(&profile, symbols, target->recording, target->pid);
	holders_find(&holders, &profile, &query);
	add_holders(merging, &holders, process);
	if (merging->watcher)
		merging->watcher->see(&holders, merging->watcher->arg);
	holders_free(&holders);
	query.heap.raw = true;
	holders_find(&holders, &profile, &query);
	for (size_t i = 0; i < holders.count; i++) {
		const struct holder *one = &holders.items[i];
		struct sum *sum = sum_for(merging, one, process);

		if (one->bytes > FEW_SAMPLES * one->weight)
			continue;
		sum->raw.value += one->bytes;
		sum->raw.variance += one->bytes * one->weight;
	}
	holders_free(&holders);
	profile_exit(&profile);
}

static void set_interval(struct holder *holder, const struct sum *sum)
{
	holder->low = MAX_OF(holder->bytes - sqrt(sum->down), 0);
	holder->high = holder->bytes + sqrt(sum->up);
}

/*
 * In many small processes, most have no sample of a holder that is in all. The
 * plain estimate allows for that, as far as there are bytes with no sample.
 */
static void finish(const struct merging *merging, const struct sum *sum)
{
	const struct holders *all = merging->all;
	struct holder *holder = &all->items[sum->place - 1];
	double low, high;

	set_interval(holder, sum);
	htally_estimate_interval(sum->raw, &low, &high);
	if (!(all->query.by & HOLDERS_BY_PROCESS) &&
	    all->query.by & ~HOLDERS_BY_PURPOSE)
		holder->high =
			MAX_OF(holder->high,
			       holder->bytes + MIN_OF(merging->missed, high));
	holder->high = MIN_OF(holder->high, all->total.high);
}

void holders_merge_watched(struct holders *all, struct tour *tour,
			   struct symbols *symbols,
			   const struct holders_query *query,
			   const struct merge_watcher *watcher)
{
	struct merging merging = { .all = all, .watcher = watcher };

	*all = (struct holders){ .query = *query };
	while (tour_next(tour))
		add_member(&merging, tour, symbols);
	if (query->heap.view == HTALLY_VIEW_SURVIVED && !tour->survived)
		all->query.heap.view = HTALLY_VIEW_LIVE;
	set_interval(&all->total, &merging.total);
	for (size_t i = 0; i < merging.sums.count; i++) {
		const struct sum *sum = merging.sums.entries[i]->value;

		if (sum->place)
			finish(&merging, sum);
	}
	holders_sort(all);
	map_free(&merging.sums);
}

void holders_merge(struct holders *all, struct tour *tour,
		   struct symbols *symbols, const struct holders_query *query)
{
	holders_merge_watched(all, tour, symbols, query, NULL);
}

char *merge_coverage(const struct tree *tree, const struct tour *tour)
{
	const enum htally_view view = tour->query.view;
	const char *when =
		tour->at_ns != TOUR_LAST || view == HTALLY_VIEW_ALLOCATED ?
			"" :
		view == HTALLY_VIEW_PEAK ?
			" Each is at its own peak, and those need not have coincided." :
		tree->running == tree->count ?
			"" :
			" One that has ended counts with what it held last.";
	char shared[96] = "", unseen[96] = "";
	char survived[96] = "", littered[64] = "";

	if (tour->survived)
		snprintf(
			survived, sizeof(survived),
			" In %zu, the collected heap is what survived its last collection.",
			tour->survived);
	if (tour->littered)
		snprintf(littered, sizeof(littered),
			 " In %zu, it includes garbage.", tour->littered);
	if (tour->shared >= 1)
		snprintf(
			shared, sizeof(shared),
			" Memory shared since a fork counts once, which leaves out %s.",
			human_size(tour->shared).text);
	if (tour->unseen)
		snprintf(unseen, sizeof(unseen),
			 " %zu more had no heap profile%s.", tour->unseen,
			 tour->at_ns == TOUR_LAST ? "" : " of that time");
	return cli_format("The sum of %zu process%s.%s%s%s%s%s", tour->visited,
			  tour->visited == 1 ? "" : "es", when, survived,
			  littered, shared, unseen);
}

static bool has_losses(const struct htally_snapshot *snap)
{
	const struct htally_loss *loss;

	for (uint32_t i = 1; (loss = htally_loss_at(HTALLY_LOSS_PROFILE, i));
	     i++)
		if (loss->spoils_profile &&
		    htally_snapshot_stat(snap, loss->stat))
			return true;
	return false;
}

char *merge_losses(const struct tree *tree)
{
	const struct target *spoilt = NULL;
	size_t count = 0;

	for (size_t i = 0; i < tree->count; i++) {
		const struct target *target = tree->members[i].target;

		if (has_losses(&target->recording->current) && !count++)
			spoilt = target;
	}
	if (!spoilt)
		return NULL;
	return cli_format(
		"%zu of the profiles lack some stacks or bytes; for why, see such a one alone: %s",
		count, spoilt->path);
}

void merge_notes_say(const struct tree *tree, bool live)
{
	const struct member *fallen = NULL;
	char *losses = merge_losses(tree);
	double held = 0, fall = 0;

	for (size_t i = 0; i < tree->count; i++) {
		const struct member *member = &tree->members[i];
		const struct htally_snapshot *snap =
			&member->target->recording->current;
		const double now = (double)htally_snapshot_stat(
			snap, HTALLY_STAT_PROFILE_LIVE_BYTES);
		const double peak =
			(double)htally_snapshot_stat(
				snap, HTALLY_STAT_PROFILE_PEAK_BYTES) -
			inherited_total(member->target->recording);

		held += now;
		if (peak - now > fall) {
			fall = peak - now;
			fallen = member;
		}
	}
	if (losses)
		cli_note("%s", losses);
	free(losses);
	profile_bias_say("in some processes", tree->bias);
	if (live && fallen && fall > held / 2 + HTALLY_SAMPLE_DEFAULT)
		cli_note("%s held much more at its peak; try --profile=peak",
			 fallen->name);
}
