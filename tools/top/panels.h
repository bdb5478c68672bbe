/* SPDX-License-Identifier: MIT */
/* top's tables, one for each tab. */
#ifndef HTALLY_TOOLS_TOP_PANELS_H
#define HTALLY_TOOLS_TOP_PANELS_H

#include "tools/top/view.h"

struct panel {
	size_t (*count)(const struct page *page, const struct view *view);
	/* Why it has no rows. */
	const char *(*absence)(const struct watch *watch);
	/* Draws the heading, and @count rows from @first. @cursor may be -1. */
	void (*draw)(struct page *page, const struct view *view, size_t first,
		     size_t count, long cursor);
	/* A sentence to go below its rows. It may be NULL. */
	const char *(*note)(const struct watch *watch);
};

/* By enum tab; TAB_ALL has none. */
extern const struct panel *const panels[TABS];
extern const struct panel stacks_panel, findings_panel;

#endif
