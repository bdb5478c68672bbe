// SPDX-License-Identifier: MIT
#include "tools/top/panels.h"

#include <inttypes.h>
#include <string.h>

#include "tools/top/cells.h"
#include "tools/top/spark.h"
#include "tools/util/human.h"

#define TIME_WIDTH 8
#define KIND_WIDTH 13
#define NAME_WIDTH_MIN 16
#define SPARK_WIDTH_MIN 11
#define SPARK_WIDTH_MAX 60
#define STREAM_SPARK_WIDTH 20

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

static void draw_line(struct page *page, const struct watch *watch,
		      const struct layout *layout, const struct line *line)
{
	const bool purpose = line->kind == HTALLY_ROW_PURPOSE;

	page_put(page, purpose ? STYLE_PLAIN : STYLE_FAINT, layout->name, "%s",
		 line->label);
	for (enum order i = 0; i < ORDER_NAME; i++) {
		if (line->unknown && i == ORDER_LIVE)
			page_put(page, STYLE_FAINT, -AMOUNT_WIDTH, "unknown");
		else if (layout->values[i])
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

static size_t count_lines(const struct page *page, const struct view *view)
{
	(void)page;
	return view->watch->line_count;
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

static bool has_kinds(const struct watch *watch)
{
	return htally_snapshot_gc_kind(
		htally_recording_current(watch->target.recording), 0);
}

static void put_kind(struct page *page, enum style style, const char *kind)
{
	if (page_room(page) >= KIND_WIDTH)
		page_put(page, style, KIND_WIDTH, "  %s", kind);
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
	if (has_kinds(watch))
		put_kind(page, STYLE_PLAIN,
			 *event->gc_kind ? event->gc_kind : "-");
	if (event->outer_cycle)
		page_offer(page, STYLE_PLAIN, "inside %" PRIu64,
			   event->outer_cycle);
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
	if (has_kinds(view->watch))
		put_kind(page, STYLE_HEADING, "KIND");
	page_offer(page, STYLE_HEADING, "REASON");
	page_end_line(page, STYLE_HEADING);
	for (size_t i = first; i < first + count; i++) {
		page->selected = (long)i == cursor;
		draw_collection(page, view->watch,
				&view->watch->collections[i]);
	}
}

static size_t count_collections(const struct page *page,
				const struct view *view)
{
	(void)page;
	return view->watch->collection_count;
}

static const char *no_collections(const struct watch *watch)
{
	if (watch_stat(watch, HTALLY_STAT_GC_STARTS))
		return "No collection is among the events that the host has kept.";
	return "No collections: a host tells of them with htally_gc_start().";
}

static const struct panel purposes_panel = {
	.count = count_lines,
	.absence = no_lines,
	.draw = draw_lines,
};

static const struct panel collections_panel = {
	.count = count_collections,
	.absence = no_collections,
	.draw = draw_collections,
};

const struct panel *const panels[TABS] = {
	[TAB_PURPOSES] = &purposes_panel,
	[TAB_COLLECTIONS] = &collections_panel,
	[TAB_STACKS] = &stacks_panel,
	[TAB_FINDINGS] = &findings_panel,
};
