// SPDX-License-Identifier: MIT
/* The list of hosts that top opens with when it has no target. */
#include "lib/clock.h"
#include "tools/target/find.h"
#include "tools/top/screen.h"
#include "tools/top/terminal.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"

/* The title, a blank line, the heading and the footer. */
#define MARGINS 4

struct picker {
	struct targets found;
	long cursor;
	long first;
	char why[CLI_ERROR_SIZE]; /* the last choice could not be opened */
};

static int live_and_new_first(const void *left, const void *right)
{
	const struct htally_host *a = target_host(left);
	const struct htally_host *b = target_host(right);

	if ((a->state == HTALLY_HOST_LIVE) != (b->state == HTALLY_HOST_LIVE))
		return a->state == HTALLY_HOST_LIVE ? -1 : 1;
	return (a->started_ns < b->started_ns) -
	       (a->started_ns > b->started_ns);
}

/* The cursor stays with its host. */
static void look(struct picker *picker)
{
	const struct target *old =
		picker->found.count ? &picker->found.items[picker->cursor] :
				      NULL;
	struct targets found;

	find_all(&found, 0, FIND_QUIET);
	if (found.count)
		qsort(found.items, found.count, sizeof(*found.items),
		      live_and_new_first);
	for (size_t i = 0; old && i < found.count; i++)
		if (found.items[i].inode == old->inode &&
		    found.items[i].device == old->device)
			picker->cursor = (long)i;
	targets_free(&picker->found);
	picker->found = found;
}

static void draw_host(struct page *page, const struct target *target)
{
	const struct htally_host *host = target_host(target);
	const uint64_t ran_ns = htally_snapshot_stat(
		htally_recording_current(target->recording),
		HTALLY_STAT_TIME_NS);

	if (target->pid)
		page_put(page, STYLE_PLAIN, -8, "%d", target->pid);
	else
		page_put(page, STYLE_PLAIN, -8, "ns:%u", host->pid);
	page_put(page, host->state == HTALLY_HOST_LIVE ? STYLE_DOWN : STYLE_UP,
		 9, "  %s", target_state(target));
	page_put(page, STYLE_STRONG, 16, "%s",
		 *host->title ? host->title : host->name);
	page_put(page, STYLE_PLAIN, -10, "%s",
		 human_size(target_bytes(target, HTALLY_ROW_PURPOSE)).text);
	page_put(page, STYLE_PLAIN, -7, "%s", human_time(ran_ns).text);
	page_put(page, STYLE_FAINT, 0, "  %s", target->path);
	page_end_line(page, STYLE_PLAIN);
}

static void draw_hosts(struct page *page, struct picker *picker)
{
	const long count = (long)picker->found.count;
	const long rows = MIN_OF(MAX_OF(page->height - MARGINS, 1), count);

	picker->first = MAX_OF(picker->first, picker->cursor - rows + 1);
	picker->first = MIN_OF(picker->first, picker->cursor);
	picker->first = MIN_OF(picker->first, count - rows);
	page_put(page, STYLE_HEADING, 0, "%8s  %-7s%-16s%10s%7s  %s", "PID",
		 "STATE", "NAME", "USED", "TIME", "RECORDING");
	page_end_line(page, STYLE_HEADING);
	for (long i = picker->first; i < picker->first + rows; i++) {
		page->selected = i == picker->cursor;
		draw_host(page, &picker->found.items[i]);
	}
}

static void draw(struct picker *picker)
{
	struct page page = terminal_page();

	picker->cursor = MIN_OF(picker->cursor, (long)picker->found.count - 1);
	picker->cursor = MAX_OF(picker->cursor, 0);
	page_put(&page, STYLE_BAR, 0, "heaptally top: pick a host");
	if (picker->found.failures)
		page_offer(&page, STYLE_BAR,
			   "(%zu unreadable: see heaptally list)",
			   picker->found.failures);
	page_end_line(&page, STYLE_BAR);
	page_end_line(&page, STYLE_PLAIN);
	if (picker->found.count)
		draw_hosts(&page, picker);
	else
		page_put(
			&page, STYLE_PLAIN, 0,
			"No hosts yet. One shows here once it has the option record=auto.");
	terminal_footer(&page);
	if (*picker->why)
		page_put(&page, STYLE_ALARM, page.width, "%s", picker->why);
	else
		page_put(&page, STYLE_FAINT, page.width,
			 " Up/Down move  Enter open  q quit");
	terminal_show();
}

static bool open_choice(struct picker *picker, struct target *target)
{
	const struct htally_error error = { picker->why, sizeof(picker->why) };
	const struct target *choice = &picker->found.items[picker->cursor];

	if (target_open_file(target, choice->path, WATCH_LOAD, &error))
		return false;
	/* Only the search knows the id of a host in a container. */
	if (target->inode == choice->inode && target->device == choice->device)
		target->pid = choice->pid;
	return true;
}

bool picker_run(struct target *target, uint64_t every_ns)
{
	struct picker picker = { 0 };
	bool chosen = false;
	int key = PRESS_NONE;

	while (!chosen && key != PRESS_QUIT) {
		if (key == PRESS_NONE)
			look(&picker);
		draw(&picker);
		key = terminal_key(cli_next_round(0, every_ns));
		if (key != PRESS_NONE && key != PRESS_REDRAW)
			*picker.why = '\0';
		if (key == PRESS_ENTER && picker.found.count)
			chosen = open_choice(&picker, target);
		terminal_move(key, &picker.cursor);
	}
	targets_free(&picker.found);
	return chosen;
}
