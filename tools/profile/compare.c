// SPDX-License-Identifier: MIT
#include "tools/profile/compare.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tools/profile/changes.h"
#include "tools/profile/folded.h"
#include "tools/profile/notes.h"
#include "tools/profile/who.h"
#include "tools/profile/whole.h"
#include "tools/util/human.h"

#define ROW "%10s %10s %10s %10s  "

struct comparison {
	struct profile profiles[2];
	struct holders holders[2];
	struct changes changes;
};

/* Returns its width. */
static int print_figures(FILE *file, const struct change *change, bool objects)
{
	struct human margin = human_size(change->margin);

	if (objects)
		snprintf(margin.text, sizeof(margin.text), "%.0f",
			 change->margin);
	if (change_is_biased(change))
		margin = (struct human){ "?" };
	if (objects)
		return fprintf(file, "%10.0f %10.0f %+10.0f %10s  ",
			       change->sides[0].bytes, change->sides[1].bytes,
			       round(change_of(change)) + 0.0, margin.text);
	return fprintf(file, ROW, human_size(change->sides[0].bytes).text,
		       human_size(change->sides[1].bytes).text,
		       human_change(round(change_of(change))).text,
		       margin.text);
}

static void print_table(FILE *file, const struct comparison *all, size_t limit,
			bool unchanged)
{
	const bool objects = all->holders->query.by_objects;
	struct change rest = { 0 };
	struct roster roster = { 0 };
	size_t shown = 0, hidden = 0;

	for (size_t i = 0; i < all->changes.count && (!limit || i < limit); i++)
		roster_add(&roster, &all->holders[all->changes.items[i].side],
			   &all->changes.items[i].holder);
	fprintf(file, ROW "%s %s, by holder\n", "a", "b", "change", "+- (95%)",
		profile_view_name(all->holders[1].query.heap.view),
		objects ? "objects" : "bytes");
	for (size_t i = 0; i < all->changes.count; i++) {
		const struct change *change = &all->changes.items[i];

		if (!unchanged && fabs(change_of(change)) < 0.5)
			continue;
		if (!limit || shown++ < limit) {
			holders_print_who(file, &roster,
					  &all->holders[change->side],
					  &change->holder,
					  print_figures(file, change, objects));
			continue;
		}
		hidden++;
		for (int side = 0; side < 2; side++)
			rest.sides[side].bytes += change->sides[side].bytes;
		rest.sides->biased |= change_is_biased(change);
		rest.margin = hypot(rest.margin, change->margin);
	}
	roster_free(&roster);
	if (hidden) {
		print_figures(file, &rest, objects);
		fprintf(file, "(%zu more)\n", hidden);
	}
	print_figures(file, &all->changes.total, objects);
	fputs("(total)\n", file);
}

static void print_folded(FILE *file, const struct comparison *all)
{
	struct folder folder = { 0 };

	for (size_t i = 0; i < all->changes.count && !ferror(file); i++) {
		const struct change *change = &all->changes.items[i];

		folder_write(&folder, file, &all->holders[change->side],
			     &change->holder);
		/* Nothing is carried, so that equal weights stay equal. */
		for (int side = 0; side < 2; side++)
			fprintf(file, " %" PRIu64,
				whole_number(change->sides[side].bytes,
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

/* What survived in one recording is not to be set against another's garbage. */
static enum htally_view common_view(const struct compared *sides,
				    enum htally_view view)
{
	for (int side = 0; view == VIEW_HELD && side < 2; side++) {
		const struct htally_recording *own =
			sides[side].target->recording;

		if (has_garbage(own) && !htally_recording_survivors(own))
			return HTALLY_VIEW_LIVE;
	}
	return view;
}

static void say_notes(const struct compared *sides,
		      const struct comparison *all)
{
	const char *first = htally_recording_bias(sides[0].target->recording);

	for (int side = 0; side < 2; side++) {
		const struct target *target = sides[side].target;
		const struct holders *holders = &all->holders[side];
		const char *bias = htally_recording_bias(target->recording);
		const struct garbage_words words =
			garbage_words(target->recording, &holders->query.heap,
				      &holders->heap);

		if (*words.text)
			cli_note("%c: %s", 'a' + side, words.text);
		if (!side || target != sides[0].target)
			profile_notes_say(target);
		if (!side || !first || (bias && strcmp(first, bias) != 0))
			profile_bias_say(target->path, bias);
	}
}

void profile_compare(FILE *file, const struct compared *sides,
		     const struct choices *choices, enum compare_style style)
{
	struct holders_query query = choices->query;
	struct symbols *symbols = symbols_new();
	struct comparison all;

	query.heap.view = common_view(sides, query.heap.view);
	if (style == COMPARE_FOLDED)
		query = (struct holders_query){ .heap = query.heap,
						.by = HOLDERS_BY_FUNCTION |
						      (query.by &
						       HOLDERS_BY_LABEL) };
	for (int side = 0; side < 2; side++) {
		const struct target *target = sides[side].target;

		query.heap.moment = sides[side].moment;
		profile_init(&all.profiles[side], symbols, target->recording,
			     target->pid);
		holders_find(&all.holders[side], &all.profiles[side], &query);
	}
	changes_find(&all.changes, &all.holders[0], &all.holders[1],
		     query.heap.view == HTALLY_VIEW_ALLOCATED &&
			     same_run(target_host(sides[0].target),
				      target_host(sides[1].target)));
	if (style == COMPARE_FOLDED)
		print_folded(file, &all);
	else
		print_table(file, &all, choices->limit, style == COMPARE_ALL);
	fflush(file);
	symbols_warn(symbols);
	say_notes(sides, &all);
	for (int side = 0; side < 2; side++) {
		holders_free(&all.holders[side]);
		profile_exit(&all.profiles[side]);
	}
	changes_free(&all.changes);
	symbols_free(symbols);
}
