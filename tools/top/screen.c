// SPDX-License-Identifier: MIT
/* The screen of one host: its keys, and when to read again. */
#include "tools/top/screen.h"

#include "lib/clock.h"
#include "tools/top/terminal.h"
#include "tools/top/view.h"
#include "tools/util/cli.h"

static void draw_help(struct page *page)
{
	static const char *const keys[][2] = {
		{ "1 to 5, Tab",
		  "overview, purposes, collections, stacks, findings" },
		{ "Up Down j k", "move; also PgUp, PgDn, Home and End" },
		{ "Enter, Esc", "open and close the frames of a stack" },
		{ "s, r", "sort by the next column; reverse the order" },
		{ "b, B", "compare against this moment; stop comparing" },
		{ "w", "graphs of the whole run, or of recent readings" },
		{ "v",
		  "stacks: live, all allocated, at the peak, or survived" },
		{ "+, -", "stacks: tell them apart by more frames, or fewer" },
		{ "p, Space", "pause the display; the host runs on" },
		{ "l", "list the hosts" },
		{ "q", "quit" },
	};

	page_put(page, STYLE_BAR, 0, "heaptally top: keys");
	page_end_line(page, STYLE_BAR);
	page_end_line(page, STYLE_PLAIN);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		page_put(page, STYLE_STRONG, 16, "  %s", keys[i][0]);
		page_put(page, STYLE_PLAIN, 0, "%s", keys[i][1]);
		page_end_line(page, STYLE_PLAIN);
	}
	terminal_footer(page);
	page_put(page, STYLE_FAINT, page->width, "Any key goes back.");
}

static void draw_footer(struct page *page, const struct view *view)
{
	static const char *const tabs[TABS] = { "all", "purposes", "GC",
						"stacks", "why" };
	const bool stacks =
		view->tab == TAB_STACKS && view->watch->stacks.count;

	terminal_footer(page);
	for (enum tab tab = 0; tab < TABS; tab++) {
		const bool here = tab == view->tab;

		if (here || page->width >= 60)
			page_put(page, here ? STYLE_BAR : STYLE_PLAIN, 0,
				 " %u %s ", tab + 1, tabs[tab]);
	}
	page_offer(page, STYLE_FAINT, "? help");
	page_offer(page, STYLE_FAINT, "q quit");
	if (!watch_is_live(view->watch))
		page_offer(page, STYLE_FAINT, "l hosts");
	if (stacks)
		page_offer(page, STYLE_FAINT, "%s",
			   view->frames_open ? "Esc back" : "Enter frames");
	else
		page_offer(page, STYLE_FAINT, "s sort");
	page_offer(page, STYLE_FAINT, "b baseline");
	page_offer(page, STYLE_FAINT, "%s", stacks ? "v view" : "w span");
	if (watch_is_live(view->watch))
		page_offer(page, STYLE_FAINT, "l hosts");
	page_end_line(page, STYLE_PLAIN);
}

static void draw(struct view *view, bool help)
{
	struct page page = terminal_page();

	if (help) {
		draw_help(&page);
	} else {
		view_draw(&page, view);
		draw_footer(&page, view);
	}
	terminal_show();
}

static void go_to(struct view *view, unsigned int tab)
{
	view->tab = tab % TABS;
	view->cursor = 0;
	view->frames_open = false;
}

static void sort_by_next(struct watch *watch)
{
	enum order order = (watch->order + 1) % ORDERS;

	if (order == ORDER_CHANGE && !watch->baseline_name)
		order++;
	watch_sort(watch, order, false);
}

static void navigate(struct view *view, int key)
{
	if (key >= '1' && key < '1' + TABS) {
		go_to(view, (unsigned int)(key - '1'));
	} else if (key == PRESS_NEXT || key == PRESS_PREVIOUS) {
		go_to(view, view->tab + (key == PRESS_NEXT ? 1 : TABS - 1));
	} else if (view->frames_open) {
		view->frames_open = key != PRESS_ENTER && key != PRESS_BACK;
		terminal_move(key, &view->frames_first);
	} else if (key == PRESS_ENTER) {
		view->frames_open = view->tab == TAB_STACKS;
		view->frames_first = 0;
	} else if (key == PRESS_BACK) {
		go_to(view, TAB_ALL);
	} else if (view->tab != TAB_ALL) {
		terminal_move(key, &view->cursor);
	} else if (key == PRESS_DOWN || key == PRESS_PAGE_DOWN) {
		go_to(view, TAB_PURPOSES);
	}
}

/* The cursor keeps to its stack as the order changes, unless it is on top. */
static struct stack chosen_stack(const struct view *view)
{
	const struct stacks *stacks = &view->watch->stacks;

	if (view->tab != TAB_STACKS || (size_t)view->cursor >= stacks->count ||
	    (!view->cursor && !view->frames_open))
		return (struct stack){ 0 };
	return stacks->items[view->cursor];
}

static void follow_stack(struct view *view, const struct stack *stack)
{
	const long index =
		stack->depth ? stacks_find(&view->watch->stacks, stack) : -1;

	if (index >= 0)
		view->cursor = index;
	else
		view->frames_open = false;
}

static void change_profile(struct view *view, int key)
{
	const struct stacks *stacks = &view->watch->stacks;
	const struct stack stack = chosen_stack(view);
	size_t depth = stacks->depth;

	if (key != 'v')
		depth = key == '+' ? depth * 2 : depth / 2;
	watch_profile(view->watch,
		      key == 'v' ? stacks_next_view(stacks) : stacks->view,
		      depth);
	follow_stack(view, &stack);
}

static void obey(struct view *view, int key)
{
	struct watch *watch = view->watch;

	if (key == 's')
		sort_by_next(watch);
	else if (key == 'r')
		watch_sort(watch, watch->order, !watch->reversed);
	else if (key == 'b')
		watch_baseline_now(watch);
	else if (key == 'B')
		watch_baseline_clear(watch);
	else if (key == 'v' || key == '+' || key == '-')
		change_profile(view, key);
	else if (key == 'w')
		view->whole_run = !view->whole_run;
	else if (key == 'p' || key == ' ')
		view->paused = !view->paused;
	else
		navigate(view, key);
}

static int read_again(struct view *view, const struct htally_error *error)
{
	const struct stack stack = chosen_stack(view);
	const int ret = watch_refresh(view->watch, error);

	follow_stack(view, &stack);
	view->whole_run |= !watch_is_live(view->watch);
	return ret;
}

enum screen_end screen_run(struct watch *watch,
			   const struct htally_error *error)
{
	struct view view = { .watch = watch,
			     .whole_run = !watch_is_live(watch) };
	const uint64_t start = htally_system_ns(CLOCK_MONOTONIC);
	uint64_t due = cli_next_round(start, watch->every_ns);
	bool help = false;

	for (;;) {
		const bool still = view.paused || !watch_is_live(watch);
		int key;

		draw(&view, help);
		key = terminal_key(still ? UINT64_MAX : due);
		if (key == PRESS_QUIT)
			return SCREEN_QUIT;
		if (key == 'l' && !help)
			return SCREEN_PICK;
		if (key != PRESS_NONE && key != PRESS_REDRAW) {
			if (!help)
				obey(&view, key);
			help = !help && (key == '?' || key == 'h');
		}
		if (still || view.paused ||
		    htally_system_ns(CLOCK_MONOTONIC) < due)
			continue;
		if (read_again(&view, error))
			return SCREEN_FAILED;
		due = cli_next_round(start, watch->every_ns);
	}
}
