// SPDX-License-Identifier: MIT
#include "tools/top/panels.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tools/top/spark.h"
#include "tools/util/human.h"

/* "-1023 KiB", and the gap before it. */
#define AMOUNT_WIDTH 10
#define TIME_WIDTH 8
#define PERCENT_WIDTH 5
#define GAP 2
#define NAME_WIDTH_MIN 16
#define SPARK_WIDTH_MIN 11
#define SPARK_WIDTH_MAX 60
#define STREAM_SPARK_WIDTH 20

static void put_title(struct page *page, int width, const char *title,
		      bool sorted, bool rising)
{
	static const char *const arrows[2][2] = { { "v", "^" }, { "▾", "▴" } };
	const char *arrow = sorted ? arrows[page->unicode][rising] : "";

	page_put(page, STYLE_HEADING, width, "%s%s%s", width < 0 ? arrow : "",
		 title, width < 0 ? "" : arrow);
}

/* A gauge's unit is unknown. */
static struct human plain_number(double value, bool sign)
{
	const char *plus = sign && value > 0 ? "+" : "";
	const char *prefix = "MGTPE";
	struct human out;

	if (fabs(value) < 1e7) {
		snprintf(out.text, sizeof(out.text), "%s%.0f", plus, value);
		return out;
	}
	for (value /= 1e6; fabs(value) >= 999.95 && prefix[1]; prefix++)
		value /= 1e3;
	snprintf(out.text, sizeof(out.text), "%s%.1f%c", plus, value, *prefix);
	return out;
}

static void put_amount(struct page *page, enum style style, double value,
		       bool bytes, bool sign)
{
	struct human text = { "-" };

	if (fabs(value) < 0.5)
		value = 0;
	if (isnan(value) || !value)
		style = STYLE_FAINT;
	else if (sign)
		style = value > 0 ? STYLE_UP : STYLE_DOWN;
	if (!isnan(value) && !bytes)
		text = plain_number(value, sign);
	else if (!isnan(value))
		text = sign ? human_change(value) : human_size(value);
	page_put(page, style, -AMOUNT_WIDTH, "%s", text.text);
}

/* Which columns of the purposes fit. */
struct layout {
	int name;
	bool values[ORDER_NAME];
	bool percent;
	int spark;
	uint64_t cell_ns;
};

static bool claim(int *room, int width)
{
	if (*room < width)
		return false;
	*room -= width;
	return true;
}

static int widest_label(const struct page *page, const struct watch *watch)
{
	int width = (int)sizeof("PURPOSE");

	for (size_t i = 0; i < watch->line_count; i++)
		width = MAX_OF(width,
			       page_measure(page, watch->lines[i].label));
	return width;
}

static void claim_value(struct layout *layout, int *room, enum order value)
{
	if (value != ORDER_NAME && !layout->values[value])
		layout->values[value] = claim(room, AMOUNT_WIDTH);
}

/* Columns claim their room in order of worth. A stream has room for all. */
static struct layout lay_out(const struct page *page, const struct view *view)
{
	const struct watch *watch = view->watch;
	const int widest = widest_label(page, watch);
	struct layout layout = { .name = MIN_OF(widest, NAME_WIDTH_MIN) };
	int room = page->width - layout.name, more;

	layout.values[ORDER_LIVE] = true;
	room -= AMOUNT_WIDTH;
	claim_value(&layout, &room, watch->order);
	if (watch->baseline_name)
		claim_value(&layout, &room, ORDER_CHANGE);
	claim_value(&layout, &room, ORDER_ALLOC);
	claim_value(&layout, &room, ORDER_PEAK);
	if (claim(&room, GAP + SPARK_WIDTH_MIN))
		layout.spark = SPARK_WIDTH_MIN;
	more = MIN_OF(MIN_OF(widest, page->width / 3) - layout.name, room);
	if (more > 0 && claim(&room, more))
		layout.name += more;
	claim_value(&layout, &room, ORDER_GROWTH);
	layout.percent = claim(&room, PERCENT_WIDTH);
	more = MIN_OF(widest - layout.name, room);
	layout.name = MAX_OF(layout.name + more, 1);
	if (layout.spark)
		layout.spark = MIN_OF(layout.spark + room - more,
				      page->height ? SPARK_WIDTH_MAX :
						     STREAM_SPARK_WIDTH);
	layout.cell_ns = watch->every_ns;
	if (view->whole_run && layout.spark)
		layout.cell_ns = watch_stat(watch, HTALLY_STAT_TIME_NS) /
				 (uint64_t)(layout.spark - 1);
	return layout;
}

static void draw_line_heading(struct page *page, const struct view *view,
			      const struct layout *layout)
{
	static const char *const titles[ORDER_NAME] = {
		[ORDER_LIVE] = "LIVE",	   [ORDER_ALLOC] = "ALLOC/s",
		[ORDER_GROWTH] = "NET/s",  [ORDER_PEAK] = "PEAK",
		[ORDER_CHANGE] = "CHANGE",
	};
	const struct watch *watch = view->watch;

	put_title(page, layout->name, "PURPOSE", watch->order == ORDER_NAME,
		  !watch->reversed);
	for (enum order i = 0; i < ORDER_NAME; i++) {
		if (layout->values[i])
			put_title(page, -AMOUNT_WIDTH, titles[i],
				  watch->order == i, watch->reversed);
		if (i == ORDER_LIVE && layout->percent)
			page_put(page, STYLE_HEADING, -PERCENT_WIDTH, "%%");
	}
	if (layout->spark && view->whole_run)
		page_offer(page, STYLE_HEADING, "WHOLE RUN");
	else if (layout->spark)
		page_offer(page, STYLE_HEADING, "LAST %s",
			   human_time(layout->cell_ns * layout->spark).text);
	page_end_line(page, STYLE_HEADING);
}

static void put_percent(struct page *page, int64_t percent)
{
	if (percent < -999 || percent > 9999)
		page_put(page, STYLE_FAINT, -PERCENT_WIDTH, "-");
	else
		page_put(page, STYLE_PLAIN, -PERCENT_WIDTH, "%" PRId64,
			 percent);
}

static void draw_line(struct page *page, const struct watch *watch,
		      const struct layout *layout, const struct line *line)
{
	const bool purpose = line->kind == HTALLY_ROW_PURPOSE;

	page_put(page, purpose ? STYLE_PLAIN : STYLE_FAINT, layout->name, "%s",
		 line->label);
	for (enum order i = 0; i < ORDER_NAME; i++) {
		if (layout->values[i])
			put_amount(page,
				   purpose && i == ORDER_LIVE ? STYLE_STRONG :
								STYLE_PLAIN,
				   line->values[i], line->bytes,
				   i == ORDER_GROWTH || i == ORDER_CHANGE);
		if (i == ORDER_LIVE && layout->percent)
			put_percent(page, line->percent);
	}
	if (layout->spark) {
		page_put(page, STYLE_PLAIN, GAP, " ");
		spark_put(page, watch, line->id, layout->spark,
			  layout->cell_ns);
	}
	page_end_line(page, STYLE_PLAIN);
}

static void draw_lines(struct page *page, const struct view *view, size_t first,
		       size_t count, long cursor)
{
	const struct layout layout = lay_out(page, view);

	draw_line_heading(page, view, &layout);
	for (size_t i = first; i < first + count; i++) {
		page->selected = (long)i == cursor;
		draw_line(page, view->watch, &layout, &view->watch->lines[i]);
	}
}

static size_t count_lines(const struct watch *watch)
{
	return watch->line_count;
}

static const char *no_lines(const struct watch *watch)
{
	(void)watch;
	return "No purposes: the host has not called htally_space_add().";
}

/* Half a number would mislead, so a column that doesn't fit is left out. */
static void put_field(struct page *page, enum style style, int width,
		      const char *text)
{
	if (page_room(page) >= width)
		page_put(page, style, -width, "%s", text);
	else
		page_put(page, style, page_room(page), " ");
}

static void put_pages(struct page *page, const struct watch *watch,
		      const struct htally_event *event)
{
	const double unit = (double)target_host(&watch->target)->gc_page_bytes;
	struct human size = { "-" };

	if (event)
		size = human_size((double)event->reserved_pages * unit);
	put_field(page, STYLE_PLAIN, AMOUNT_WIDTH, size.text);
}

static void draw_collection(struct page *page, const struct watch *watch,
			    const struct collection *gc)
{
	const struct htally_event *event = gc->start ? gc->start : gc->end;
	struct human wait = { "-" };

	if (gc->start && gc->start->latency_ns)
		wait = human_time(gc->start->latency_ns);
	page_put(page, STYLE_PLAIN, AMOUNT_WIDTH, "%" PRIu64, event->cycle);
	put_field(page, STYLE_PLAIN, TIME_WIDTH,
		  human_time(event->time_ns).text);
	if (gc->end)
		put_field(page, STYLE_STRONG, TIME_WIDTH,
			  human_time(gc->end->pause_ns).text);
	else
		put_field(page, STYLE_UP, TIME_WIDTH,
			  watch_is_live(watch) ? "running" : "no end");
	put_pages(page, watch, gc->start);
	put_pages(page, watch, gc->end);
	put_field(page, STYLE_PLAIN, TIME_WIDTH, wait.text);
	if (gc->request && page_room(page) >= GAP + (int)strlen("REASON"))
		page_put(page, STYLE_PLAIN, 0, "  %s%s%s", gc->request->space,
			 *gc->request->space && *gc->request->reason ? ": " :
								       "",
			 gc->request->reason);
	page_end_line(page, STYLE_PLAIN);
}

static void draw_collections(struct page *page, const struct view *view,
			     size_t first, size_t count, long cursor)
{
	page_put(page, STYLE_HEADING, AMOUNT_WIDTH, "COLLECTION");
	put_field(page, STYLE_HEADING, TIME_WIDTH, "AT");
	put_field(page, STYLE_HEADING, TIME_WIDTH, "PAUSE");
	put_field(page, STYLE_HEADING, AMOUNT_WIDTH, "BEFORE");
	put_field(page, STYLE_HEADING, AMOUNT_WIDTH, "AFTER");
	put_field(page, STYLE_HEADING, TIME_WIDTH, "WAIT");
	page_offer(page, STYLE_HEADING, "REASON");
	page_end_line(page, STYLE_HEADING);
	for (size_t i = first; i < first + count; i++) {
		page->selected = (long)i == cursor;
		draw_collection(page, view->watch,
				&view->watch->collections[i]);
	}
}

static size_t count_collections(const struct watch *watch)
{
	return watch->collection_count;
}

static const char *no_collections(const struct watch *watch)
{
	if (watch_stat(watch, HTALLY_STAT_GC_STARTS))
		return "No collection is among the events that the host has kept.";
	return "No collections: a host tells of them with htally_gc_start().";
}

/* Innermost first, with the place of that one. */
static void put_calls(struct page *page, const struct stack *stack)
{
	for (size_t i = 0; i < stack->depth; i++) {
		const struct symbol *frame = stack->frames[i];
		const char *slash = strrchr(frame->file, '/');

		page_put(page, STYLE_FAINT, 0, "%s", i ? " < " : "  ");
		page_put(page, STYLE_PLAIN, 0, "%s", frame->name);
		if (!i && frame->line)
			page_put(page, STYLE_FAINT, 0, " (%s:%u)",
				 slash ? slash + 1 : frame->file, frame->line);
	}
}

static void draw_stack(struct page *page, const struct stacks *stacks,
		       const struct stack *stack, int purpose_width)
{
	put_amount(page, STYLE_STRONG, stack->bytes, true, false);
	if (stack->bytes > 0 && stack->margin > 0)
		page_put(page, STYLE_FAINT, -(PERCENT_WIDTH + 1), "%.0f%%",
			 MIN_OF(100 * stack->margin / stack->bytes, 999));
	else
		page_put(page, STYLE_FAINT, -(PERCENT_WIDTH + 1), "-");
	put_percent(page, stacks->total > 0 ? (int64_t)(100 * stack->bytes /
							stacks->total) :
					      HTALLY_NO_PERCENT);
	if (!isnan(stack->change))
		put_amount(page, STYLE_PLAIN, stack->change, true, true);
	if (purpose_width)
		page_put(page, STYLE_FAINT, purpose_width, "  %s",
			 stack->purpose);
	put_calls(page, stack);
	page_end_line(page, STYLE_PLAIN);
}

static int purpose_width(const struct page *page, const struct stacks *stacks)
{
	int width = 0;

	for (size_t i = 0; i < stacks->count; i++)
		width = MAX_OF(width,
			       page_measure(page, stacks->items[i].purpose));
	if (!width || page->width < 70)
		return 0;
	return GAP + MIN_OF(MAX_OF(width, 7), page->width / 6);
}

static void draw_stacks(struct page *page, const struct view *view,
			size_t first, size_t count, long cursor)
{
	static const char *const titles[HTALLY_VIEWS] = {
		[HTALLY_VIEW_LIVE] = "LIVE",
		[HTALLY_VIEW_ALLOCATED] = "ALLOCATED",
		[HTALLY_VIEW_PEAK] = "AT PEAK",
	};
	const struct watch *watch = view->watch;
	const struct stacks *stacks = &watch->stacks;
	const int width = purpose_width(page, stacks);
	const bool changes = stacks->count && !isnan(stacks->items[0].change);
	const bool by_change = changes && watch->order == ORDER_CHANGE;

	put_title(page, -AMOUNT_WIDTH, titles[stacks->view], !by_change,
		  watch->reversed);
	page_put(page, STYLE_HEADING, -(PERCENT_WIDTH + 1), "%s",
		 page->unicode ? "±" : "+-");
	page_put(page, STYLE_HEADING, -PERCENT_WIDTH, "%%");
	if (changes)
		put_title(page, -AMOUNT_WIDTH, "CHANGE", by_change,
			  watch->reversed);
	if (width)
		page_put(page, STYLE_HEADING, width, "  PURPOSE");
	page_offer(page, STYLE_HEADING, "STACK");
	page_end_line(page, STYLE_HEADING);
	for (size_t i = first; i < first + count; i++) {
		page->selected = (long)i == cursor;
		draw_stack(page, stacks, &stacks->items[i], width);
	}
}

static size_t count_stacks(const struct watch *watch)
{
	return watch->stacks.count;
}

static const char *no_stacks(const struct watch *watch)
{
	if (watch->stacks.available)
		return "No sampled allocation is in this profile.";
	return "No stacks: the host needs the option sample-bytes=512K, or the like.";
}

const struct panel panels[TABS] = {
	[TAB_PURPOSES] = { count_lines, no_lines, draw_lines },
	[TAB_COLLECTIONS] = { count_collections, no_collections,
			      draw_collections },
	[TAB_STACKS] = { count_stacks, no_stacks, draw_stacks },
};
