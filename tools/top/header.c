// SPDX-License-Identifier: MIT
/* The lines above top's tables. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "export/format/losses.h"
#include "export/read/reader.h"
#include "tools/top/view.h"
#include "tools/util/human.h"

#define LABEL_WIDTH 8

static void draw_title(struct page *page, const struct view *view)
{
	const struct watch *watch = view->watch;
	const struct htally_host *host = target_host(&watch->target);
	const enum style style = watch_is_live(watch) ? STYLE_BAR : STYLE_ALARM;
	const int name_width =
		MIN_OF(page_measure(page, host->name), page->width / 3);

	page_put(page, style, name_width, "%s", host->name);
	if (watch->target.pid)
		page_offer(page, style, "pid %d", watch->target.pid);
	else
		page_offer(page, style, "pid ns:%u", host->pid);
	page_offer(page, style, "%s", target_state(&watch->target));
	if (view->paused && watch_is_live(watch))
		page_offer(page, style, "[display paused]");
	page_offer(page, style, "%s %s", watch_is_live(watch) ? "up" : "ran",
		   human_time(watch_stat(watch, HTALLY_STAT_TIME_NS)).text);
	page_offer(page, style, "%s", watch->target.path);
	page_end_line(page, style);
}

static void draw_fate(struct page *page, const struct target *target)
{
	const struct htally_host *host = target_host(target);

	if (target_is_running(target))
		return;
	if (host->state == HTALLY_HOST_LIVE)
		page_put(page, STYLE_ALARM, 0,
			 "The host was running when it was packed.");
	else if (host->state == HTALLY_HOST_EXITED)
		page_put(page, STYLE_ALARM, 0, "The host has exited.");
	else if (host->signal)
		page_put(page, STYLE_ALARM, 0,
			 "The host was killed by signal %u.", host->signal);
	else
		page_put(page, STYLE_ALARM, 0,
			 "The host died without a clean exit.");
	page_put(page, STYLE_ALARM, 0, " Its last values:");
	page_end_line(page, STYLE_ALARM);
}

static double total(const struct watch *watch, enum htally_row_kind kind,
		    enum order value)
{
	double sum = 0;

	for (size_t i = 0; i < watch->line_count; i++)
		if (watch->lines[i].kind == kind && !watch->lines[i].nested)
			sum += watch->lines[i].values[value];
	return sum;
}

static bool has_purposes(const struct watch *watch)
{
	for (size_t i = 0; i < watch->line_count; i++)
		if (watch->lines[i].kind == HTALLY_ROW_PURPOSE)
			return true;
	return false;
}

static void draw_memory(struct page *page, const struct watch *watch)
{
	const double used = total(watch, HTALLY_ROW_PURPOSE, ORDER_LIVE);
	const double mapped = total(watch, HTALLY_ROW_MAPPED, ORDER_LIVE);
	const double alloc = total(watch, HTALLY_ROW_PURPOSE, ORDER_ALLOC);
	const double growth = total(watch, HTALLY_ROW_PURPOSE, ORDER_GROWTH);

	page_put(page, STYLE_FAINT, LABEL_WIDTH, "Memory");
	/* As with exact=0: what is used is unknown, not 0. */
	if (mapped && !has_purposes(watch)) {
		page_put(page, STYLE_STRONG, 0, "%s", human_size(mapped).text);
		page_put(page, STYLE_PLAIN, 0,
			 " mapped; its use is not counted");
		page_end_line(page, STYLE_PLAIN);
		return;
	}
	page_put(page, STYLE_STRONG, 0, "%s", human_size(used).text);
	page_put(page, STYLE_PLAIN, 0, " used");
	if (mapped)
		page_put(page, STYLE_PLAIN, 0, " of %s mapped",
			 human_size(mapped).text);
	if (!isnan(alloc)) {
		page_offer(page, STYLE_PLAIN, "alloc %s/s",
			   human_size(alloc).text);
		page_offer(page, STYLE_PLAIN, "net %s/s",
			   human_change(growth).text);
	}
	page_end_line(page, STYLE_PLAIN);
}

/* Rows that changed too fast to be read exactly; as many as fit. */
static void draw_doubts(struct page *page, const struct watch *watch)
{
	for (size_t i = 0; i < watch->line_count; i++) {
		const struct line *line = &watch->lines[i];
		const double live = line->values[ORDER_LIVE];

		if (!line->doubt)
			continue;
		if (!page->column)
			page_put(page, STYLE_FAINT, LABEL_WIDTH - 2, "Doubt");
		page_offer(page, STYLE_PLAIN, "%s: %s - %s", line->label,
			   human_size(live).text,
			   human_size(live + line->doubt).text);
	}
	if (page->column)
		page_end_line(page, STYLE_PLAIN);
}

static void draw_gc(struct page *page, const struct watch *watch)
{
	const double unit = (double)target_host(&watch->target)->gc_page_bytes;
	const uint64_t count = watch_stat(watch, HTALLY_STAT_GC_COLLECTIONS);
	const uint64_t held = watch_stat(watch, HTALLY_STAT_GC_RESERVED_PAGES);
	const uint64_t limit = watch_stat(watch, HTALLY_STAT_GC_TOTAL_PAGES);
	const uint64_t longest = watch_stat(watch, HTALLY_STAT_GC_PAUSE_MAX_NS);
	/* Some hosts give 0 for no limit. */
	const bool limited = limit && limit != HTALLY_OFF;

	if (!count && !held && !limited)
		return;
	page_put(page, STYLE_FAINT, LABEL_WIDTH, "GC");
	page_put(page, STYLE_STRONG, 0, "%s",
		 human_size((double)held * unit).text);
	page_put(page, STYLE_PLAIN, 0, " reserved");
	if (limited)
		page_put(page, STYLE_PLAIN, 0, " of %s",
			 human_size((double)limit * unit).text);
	page_offer(page, STYLE_PLAIN, "%" PRIu64 " done", count);
	if (count && !isnan(watch->paused_share))
		page_offer(page, STYLE_PLAIN, "%.0f%% of time",
			   100 * watch->paused_share);
	if (count)
		page_offer(page, STYLE_PLAIN, "longest %s",
			   human_time(longest).text);
	page_end_line(page, STYLE_PLAIN);
}

/* As many as fit. */
static void draw_kinds(struct page *page, const struct watch *watch)
{
	const struct htally_snapshot *snap =
		htally_recording_current(watch->target.recording);

	for (uint32_t i = 0; i < snap->kind_count; i++) {
		const uint64_t *totals = snap->kind_totals[i];

		if (!totals[HTALLY_KIND_COLLECTIONS])
			continue;
		if (!page->column)
			page_put(page, STYLE_FAINT, LABEL_WIDTH - 2, "Kinds");
		page_offer(page, STYLE_PLAIN, "%s: %" PRIu64 " in %s",
			   snap->kinds[i].name, totals[HTALLY_KIND_COLLECTIONS],
			   human_time(totals[HTALLY_KIND_PAUSE_NS]).text);
	}
	if (page->column)
		page_end_line(page, STYLE_PLAIN);
}

static void draw_baseline(struct page *page, const struct watch *watch)
{
	const double change = total(watch, HTALLY_ROW_PURPOSE, ORDER_CHANGE);

	if (!watch->baseline_name)
		return;
	page_put(page, STYLE_FAINT, LABEL_WIDTH, "Change");
	page_put(page, STYLE_STRONG, 0, "%s", human_change(change).text);
	page_put(page, STYLE_PLAIN, 0, " since the baseline, %s",
		 watch->baseline_name);
	page_end_line(page, STYLE_PLAIN);
}

static void draw_losses(struct page *page, const struct watch *watch)
{
	const struct htally_loss *loss;

	for (uint32_t i = 1; (loss = htally_loss_at(HTALLY_LOSS_TOP, i)); i++) {
		const uint64_t count = watch_stat(watch, loss->stat);

		if (count && !page->column)
			page_put(page, STYLE_FAINT, LABEL_WIDTH - 2, "Lost");
		if (count)
			page_offer(page, STYLE_PLAIN, "%s: %" PRIu64,
				   loss->views[HTALLY_LOSS_TOP].words, count);
	}
	if (page->column)
		page_end_line(page, STYLE_PLAIN);
}

void header_draw(struct page *page, const struct view *view)
{
	draw_title(page, view);
	draw_fate(page, &view->watch->target);
	draw_memory(page, view->watch);
	draw_gc(page, view->watch);
	draw_kinds(page, view->watch);
	draw_baseline(page, view->watch);
	draw_losses(page, view->watch);
	draw_doubts(page, view->watch);
}
