/* SPDX-License-Identifier: MIT */
/* Laying a watched host out on a page. */
#ifndef HTALLY_TOOLS_TOP_VIEW_H
#define HTALLY_TOOLS_TOP_VIEW_H

#include "tools/top/page.h"
#include "tools/top/watch.h"

enum tab {
	TAB_ALL,
	TAB_PURPOSES,
	TAB_COLLECTIONS,
	TAB_STACKS,
	TAB_FINDINGS,
	TABS
};

struct view {
	struct watch *watch;
	enum tab tab;
	bool whole_run; /* the sparklines' span */
	bool paused;
	/* Drawing brings these into range. */
	long cursor;
	long first;
	long frames_first;
	bool frames_open; /* the stack under the cursor fills the tab */
};

/* The title, the totals and any losses. */
void header_draw(struct page *page, const struct view *view);
/* On a screen, leaves the last line for the caller. */
void view_draw(struct page *page, struct view *view);

#endif
