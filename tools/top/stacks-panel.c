// SPDX-License-Identifier: MIT
/*
 * The table of stacks. A row is one line, so it leaves much out. Rows that
 * would look the same end in a hint, or failing that in their number.
 */
#include <math.h>
#include <string.h>

#include "tools/top/cells.h"
#include "tools/top/hints.h"
#include "tools/top/panels.h"
#include "tools/util/cli.h"

#define MARGIN_WIDTH (PERCENT_WIDTH + 1)
/* The percentages give way before a stack has less room than this. */
#define STACK_WIDTH_MIN 10
/* What a hint leaves of the stack. */
#define STACK_WIDTH_KEPT 8

struct columns {
	bool percents;
	bool changes;
	int purpose; /* its width, or 0 */
	int who;     /* the room for the purpose and the stack */
};

struct stack_row {
	const struct stack *stack;
	char *hint;    /* or NULL */
	size_t number; /* shown in place of the hint; or 0 */
	uint64_t look; /* a hash of what its purpose and stack show */
};

/* Innermost first, with the place of that one. */
static void put_calls(struct page *page, const struct stack *stack)
{
	for (size_t i = 0; i < stack->depth; i++) {
		const struct symbol *frame = stack->frames[i];

		page_put(page, STYLE_FAINT, 0, "%s", i ? " < " : "  ");
		page_put(page, STYLE_PLAIN, 0, "%s", frame->name);
		if (!i && frame->line)
			page_put(page, STYLE_FAINT, 0, " (%s:%u)",
				 basename(frame->file), frame->line);
	}
}

/* The stack is cut to leave room for the row's ending. */
static void put_who(struct page *page, const struct columns *columns,
		    const struct stack_row *row)
{
	char *ending = NULL;
	int kept = 0;

	if (columns->purpose)
		page_put(page, STYLE_FAINT, columns->purpose, "  %s",
			 row->stack->purpose);
	if (row->number) {
		ending = cli_format(" #%zu", row->number);
		kept = MIN_OF(page_measure(page, ending), page_room(page));
	} else if (row->hint && *row->hint) {
		ending = cli_format(" [%s]", row->hint);
		kept = MIN_OF(page_measure(page, ending),
			      MAX_OF(page_room(page) * 2 / 3,
				     page_room(page) - 3 * STACK_WIDTH_KEPT));
		kept = MIN_OF(kept, page_room(page) - STACK_WIDTH_KEPT);
	}
	kept = MAX_OF(kept, 0);
	page->width -= kept;
	put_calls(page, row->stack);
	page->width += kept;
	if (kept)
		page_put(page, STYLE_STRONG, 0, "%s", ending);
	free(ending);
}

/* Spaces stay out of the hash: a reader can't count on seeing them. */
static void draw_in_hash(struct page *page, enum style style, const char *text)
{
	uint64_t *hash = page->arg;

	(void)style;
	for (; *text; text++)
		if (*text != ' ')
			*hash = htally_mix(*hash + (uint8_t)*text);
}

static void take_look(const struct page *page, const struct columns *columns,
		      struct stack_row *row)
{
	struct page trial = {
		.width = columns->who,
		.unicode = page->unicode,
		.draw = draw_in_hash,
		.arg = &row->look,
	};

	row->look = 0;
	put_who(&trial, columns, row);
}

/* Gives the stacks of the other rows that look like @row. */
static size_t find_rivals(const struct stack **rivals,
			  const struct stack_row *rows, size_t count,
			  const struct stack_row *row)
{
	size_t found = 0;

	for (size_t i = 0; i < count; i++)
		if (&rows[i] != row && rows[i].look == row->look)
			rivals[found++] = rows[i].stack;
	return found;
}

/* An ending may make a row look like yet another, so it takes rounds. */
static void tell_apart(const struct page *page, const struct columns *columns,
		       struct stack_row *rows, size_t count, size_t first)
{
	const struct stack **rivals =
		cli_resize(NULL, count, sizeof(struct stack *));

	for (bool changed = true; changed;) {
		changed = false;
		for (size_t i = 0; i < count; i++)
			take_look(page, columns, &rows[i]);
		for (size_t i = 0; i < count; i++) {
			struct stack_row *row = &rows[i];
			const size_t found =
				find_rivals(rivals, rows, count, row);

			if (!found || row->number)
				continue;
			if (row->hint)
				row->number = first + i + 1;
			else
				row->hint = hint_for(row->stack, rivals, found);
			changed = true;
		}
	}
	free(rivals);
}

static void put_percents(struct page *page, const struct stacks *stacks,
			 const struct stack *stack)
{
	if (stack->biased)
		page_put(page, STYLE_FAINT, -MARGIN_WIDTH, "?");
	else if (stack->bytes > 0 && stack->margin > 0)
		page_put(page, STYLE_FAINT, -MARGIN_WIDTH, "%.0f%%",
			 MIN_OF(100 * stack->margin / stack->bytes, 999));
	else
		page_put(page, STYLE_FAINT, -MARGIN_WIDTH, "-");
	put_percent(page, stacks->total > 0 ? (int64_t)(100 * stack->bytes /
							stacks->total) :
					      HTALLY_NO_PERCENT);
}

static void draw_row(struct page *page, const struct stacks *stacks,
		     const struct columns *columns, const struct stack_row *row)
{
	const struct stack *stack = row->stack;

	put_amount(page, STYLE_STRONG, stack->bytes, true, false);
	if (columns->percents)
		put_percents(page, stacks, stack);
	if (columns->changes)
		put_amount(page,
			   stack->sure_change && !stack->biased ? STYLE_PLAIN :
								  STYLE_FAINT,
			   stack->change, true, true);
	put_who(page, columns, row);
	page_end_line(page, STYLE_PLAIN);
}

static int purpose_width(const struct page *page, const struct stacks *stacks)
{
	const char *last = NULL;
	int width = 0;

	for (size_t i = 0; i < stacks->count; i++) {
		if (stacks->items[i].purpose == last)
			continue;
		last = stacks->items[i].purpose;
		width = MAX_OF(width, page_measure(page, last));
	}
	if (!width || page->width < 70)
		return 0;
	return GAP + MIN_OF(MAX_OF(width, 7), page->width / 6);
}

static struct columns lay_out(const struct page *page,
			      const struct stacks *stacks)
{
	struct columns columns = {
		.changes = stacks->count && !isnan(stacks->items[0].change),
		.purpose = purpose_width(page, stacks),
	};

	columns.who = page->width - AMOUNT_WIDTH * (1 + columns.changes);
	columns.percents =
		columns.who >= MARGIN_WIDTH + PERCENT_WIDTH + STACK_WIDTH_MIN;
	if (columns.percents)
		columns.who -= MARGIN_WIDTH + PERCENT_WIDTH;
	return columns;
}

static void draw_heading(struct page *page, const struct watch *watch,
			 const struct columns *columns)
{
	static const char *const titles[PROFILE_VIEWS] = {
		[HTALLY_VIEW_LIVE] = "LIVE",
		[HTALLY_VIEW_ALLOCATED] = "ALLOCATED",
		[HTALLY_VIEW_PEAK] = "AT PEAK",
		[HTALLY_VIEW_SURVIVED] = "SURVIVED",
	};
	const bool by_change = columns->changes && watch->order == ORDER_CHANGE;

	put_title(page, -AMOUNT_WIDTH, titles[watch->stacks.shown], !by_change,
		  watch->reversed);
	if (columns->percents) {
		page_put(page, STYLE_HEADING, -MARGIN_WIDTH, "%s",
			 page->unicode ? "±" : "+-");
		page_put(page, STYLE_HEADING, -PERCENT_WIDTH, "%%");
	}
	if (columns->changes)
		put_title(page, -AMOUNT_WIDTH, "CHANGE", by_change,
			  watch->reversed);
	if (columns->purpose)
		page_put(page, STYLE_HEADING, columns->purpose, "  PURPOSE");
	page_offer(page, STYLE_HEADING, "STACK");
	page_end_line(page, STYLE_HEADING);
}

static void draw_stacks(struct page *page, const struct view *view,
			size_t first, size_t count, long cursor)
{
	const struct stacks *stacks = &view->watch->stacks;
	const struct columns columns = lay_out(page, stacks);
	struct stack_row *rows = cli_resize(NULL, count, sizeof(*rows));

	for (size_t i = 0; i < count; i++)
		rows[i] =
			(struct stack_row){ .stack =
						    &stacks->items[first + i] };
	tell_apart(page, &columns, rows, count, first);
	draw_heading(page, view->watch, &columns);
	for (size_t i = 0; i < count; i++) {
		page->selected = (long)(first + i) == cursor;
		draw_row(page, stacks, &columns, &rows[i]);
		free(rows[i].hint);
	}
	free(rows);
}

static size_t count_stacks(const struct page *page, const struct view *view)
{
	(void)page;
	return view->watch->stacks.count;
}

static const char *no_stacks(const struct watch *watch)
{
	if (watch->stacks.available)
		return "No sampled allocation is in this profile.";
	return "No stacks: the host needs the option sample-bytes=512K, or the like.";
}

static const char *coverage(const struct watch *watch)
{
	return watch->stacks.coverage.text;
}

const struct panel stacks_panel = {
	.count = count_stacks,
	.absence = no_stacks,
	.draw = draw_stacks,
	.note = coverage,
};
