// SPDX-License-Identifier: MIT
#include "tools/profile/compare.h"

#include <inttypes.h>
#include <math.h>

#include "tools/profile/folded.h"
#include "tools/profile/notes.h"
#include "tools/profile/whole.h"
#include "tools/util/human.h"

/* The normal distribution's two-sided 95% point. */
#define Z95 1.96
#define ROW "%10s %10s %10s %10s  "

struct pair {
	struct htally_estimate bytes[2];
	struct holder holder;
	int side;     /* that @holder is from */
	size_t order; /* breaks ties */
};

struct comparison {
	struct profile profiles[2];
	struct holders holders[2];
	struct pair *pairs;
	size_t count;
	bool nested; /* one side's samples include all of the other's */
};

static double change_of(const struct pair *pair)
{
	return pair->bytes[1].value - pair->bytes[0].value;
}

static int largest_first(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;

	if (fabs(change_of(a)) != fabs(change_of(b)))
		return fabs(change_of(a)) > fabs(change_of(b)) ? -1 : 1;
	return (a->order > b->order) - (a->order < b->order);
}

static void add_side(struct comparison *all, struct map *places, int side)
{
	for (size_t i = 0; i < all->holders[side].count; i++) {
		const struct holder *holder = &all->holders[side].items[i];
		const struct map_words key = { .a = holder->key };
		size_t *place = map_get(places, MAP_KEY(key));
		struct pair *pair;

		if (!place) {
			place = map_add(places, MAP_KEY(key), sizeof(*place));
			*place = all->count++;
			all->pairs[*place] = (struct pair){ .holder = *holder,
							    .side = side,
							    .order = *place };
		}
		pair = &all->pairs[*place];
		pair->bytes[side] = holder->bytes;
		holder_keep_shared_names(&pair->holder, holder);
	}
}

static void pair_up(struct comparison *all)
{
	struct map places = { 0 };

	all->pairs =
		cli_resize(NULL, all->holders[0].count + all->holders[1].count,
			   sizeof(*all->pairs));
	add_side(all, &places, 1);
	add_side(all, &places, 0);
	map_free(&places);
	qsort(all->pairs, all->count, sizeof(*all->pairs), largest_first);
}

/*
 * Variances add for two runs. Two moments of one run share samples, whose
 * errors cancel: exactly so for allocated bytes, and otherwise the sum errs wide.
 */
static double margin_of(const struct comparison *all, const struct pair *pair)
{
	const double a = pair->bytes[0].variance, b = pair->bytes[1].variance;

	return Z95 * sqrt(all->nested ? fabs(b - a) : a + b);
}

/* Returns its width. */
static int print_figures(FILE *file, const struct comparison *all,
			 const struct pair *pair)
{
	return fprintf(file, ROW, human_size(pair->bytes[0].value).text,
		       human_size(pair->bytes[1].value).text,
		       human_change(round(change_of(pair))).text,
		       human_size(margin_of(all, pair)).text);
}

static void print_table(FILE *file, const struct comparison *all, size_t limit,
			bool unchanged)
{
	const struct pair total = { .bytes = { all->holders[0].total.bytes,
					       all->holders[1].total.bytes } };
	struct pair rest = { 0 };
	size_t hidden = 0;

	fprintf(file, ROW "%s bytes, by holder\n", "a", "b", "change",
		"+- (95%)", profile_view_name(all->holders[0].query.view));
	for (size_t i = 0; i < all->count; i++) {
		const struct pair *pair = &all->pairs[i];

		if (!unchanged && fabs(change_of(pair)) < 0.5)
			break;
		if (!limit || i < limit) {
			holders_print_who(file, &all->holders[pair->side],
					  &pair->holder,
					  print_figures(file, all, pair));
			continue;
		}
		hidden++;
		for (int side = 0; side < 2; side++) {
			rest.bytes[side].value += pair->bytes[side].value;
			rest.bytes[side].variance += pair->bytes[side].variance;
		}
	}
	if (hidden) {
		print_figures(file, all, &rest);
		fprintf(file, "(%zu more)\n", hidden);
	}
	print_figures(file, all, &total);
	fputs("(total)\n", file);
}

static void print_folded(FILE *file, const struct comparison *all)
{
	struct folder folder = { 0 };

	for (size_t i = 0; i < all->count && !ferror(file); i++) {
		const struct pair *pair = &all->pairs[i];

		folder_write(&folder, file, &all->holders[pair->side],
			     &pair->holder);
		/* Nothing is carried, so that equal weights stay equal. */
		for (int side = 0; side < 2; side++)
			fprintf(file, " %" PRIu64,
				whole_number(pair->bytes[side].value,
					     &(double){ 0 }));
		fputc('\n', file);
	}
	folder_free(&folder);
}

static bool same_run(const struct htally_host *a, const struct htally_host *b)
{
	return a->pid == b->pid && a->started_ns == b->started_ns &&
	       a->instance == b->instance;
}

void profile_compare(FILE *file, const struct target *a, const struct target *b,
		     const struct choices *choices, enum compare_style style)
{
	const struct target *const targets[] = { a, b };
	struct holders_query query = choices->query;
	struct symbols *symbols = symbols_new();
	struct comparison all = {
		.nested = query.view == HTALLY_VIEW_ALLOCATED &&
			  same_run(target_host(a), target_host(b)),
	};

	if (style == COMPARE_FOLDED)
		query = (struct holders_query){ .view = query.view,
						.by = HOLDERS_BY_FUNCTION };
	for (int side = 0; side < 2; side++) {
		profile_init(&all.profiles[side], symbols,
			     targets[side]->recording, targets[side]->pid);
		holders_find(&all.holders[side], &all.profiles[side], &query);
	}
	pair_up(&all);
	if (style == COMPARE_FOLDED)
		print_folded(file, &all);
	else
		print_table(file, &all, choices->limit, style == COMPARE_ALL);
	fflush(file);
	symbols_warn(symbols);
	for (int side = 0; side < 2; side++) {
		profile_notes_say(targets[side]);
		holders_free(&all.holders[side]);
		profile_exit(&all.profiles[side]);
	}
	free(all.pairs);
	symbols_free(symbols);
}
