/* SPDX-License-Identifier: MIT */
/* The options that choose holders, which profile and diff share. */
#ifndef HTALLY_TOOLS_PROFILE_CHOICES_H
#define HTALLY_TOOLS_PROFILE_CHOICES_H

#include "tools/profile/garbage.h"
#include "tools/profile/holders.h"
#include "tools/util/cli.h"

enum {
	CHOICE_PROFILE = CLI_LONG_ONLY,
	CHOICE_BY,
	CHOICE_DEPTH,
	CHOICE_RAW,
	CHOICE_SORT,
	CHOICE_OWN /* a command's own long options start here */
};

/* clang-format off */
#define CHOICES_OPTIONS							\
	{ "profile", required_argument, NULL, CHOICE_PROFILE },		\
	{ "by", required_argument, NULL, CHOICE_BY },			\
	{ "depth", required_argument, NULL, CHOICE_DEPTH },		\
	{ "raw", no_argument, NULL, CHOICE_RAW },			\
	{ "sort", required_argument, NULL, CHOICE_SORT },		\
	{ "limit", required_argument, NULL, 'n' }
#define CHOICES_HELP(last, by)						\
	"      --profile=WHICH    " VIEWS_HELP					\
	"      --by=KEY,...       what tells holders apart: line, function, module,\n" \
	"                         purpose, type" last " (default " by ")\n" \
	"      --sort=WHAT        rank by bytes (default) or objects\n"	\
	"      --depth=N          frames to a holder (default 4; 0 for whole stacks)\n" \
	"  -n, --limit=N          holders to show (default 10; 0 for all)\n"	\
	RAW_HELP
#define VIEWS_HELP							\
	"live, allocated, peak or survived\n"	\
	"                         (default: survived a collection if known, or else live)\n"
#define RAW_HELP \
	"      --raw              plain estimates, not scaled to the exact counters\n"
#define CHOICES_INIT(keys) \
	{ .query = { .heap.view = VIEW_HELD, .by = (keys), .depth = 4 }, .limit = 10 }
/* clang-format on */

struct choices {
	struct holders_query query;
	size_t limit;
	bool view_given;
	bool shape_given; /* any of the others */
	bool rows_given;  /* of those, any but --by */
};

/* Takes one of those options. Both exit on a bad value. */
void choices_take(struct choices *choices, int option, const char *value);
enum htally_view choices_view(const char *name);
/* Whether a past moment can have that view. */
static inline bool view_has_past(enum htally_view view)
{
	return view == HTALLY_VIEW_LIVE || view == HTALLY_VIEW_SURVIVED;
}

/* HOLDERS_BY_* flags. */
uint32_t choices_keys(const char *list);

#endif
