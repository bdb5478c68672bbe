// SPDX-License-Identifier: MIT
/* Holders as people read them. */
#include "tools/profile/holders.h"
#include "tools/profile/who.h"
#include "tools/util/human.h"

#define ROW "%9s %4s  %9s %s %-9s %10s  "

const char *holders_lifetime_name(size_t lifetime_class)
{
	static const char *const names[HTALLY_LIFETIME_CLASSES] = {
		"<10us",  "<100us", "<1ms", "<10ms",
		"<100ms", "<1s",    "<10s", ">=10s",
	};

	return names[lifetime_class];
}

/* Returns its width. */
static int print_figures(FILE *file, const struct holder *holder,
			 const struct holders *all)
{
	const bool by_objects = all->query.by_objects;
	const double total = by_objects ? all->total.objects : all->total.bytes;
	const double part = by_objects ? holder->objects : holder->bytes;
	char share[16], objects[32];

	snprintf(share, sizeof(share), "%.0f%%",
		 total > 0 ? 100 * part / total : 0);
	snprintf(objects, sizeof(objects), "%.0f", holder->objects);
	if (holder->biased)
		return fprintf(file, ROW, human_size(holder->bytes).text, share,
			       "", "?", "", objects);
	return fprintf(file, ROW, human_size(holder->bytes).text, share,
		       human_size(holder->low).text, "-",
		       human_size(holder->high).text, objects);
}

void holders_print(FILE *file, const struct holders *holders, size_t limit)
{
	const size_t shown =
		limit ? MIN_OF(limit, holders->count) : holders->count;
	struct roster roster = { 0 };

	for (size_t i = 0; i < shown; i++)
		roster_add(&roster, holders, &holders->items[i]);
	fprintf(file, "%9s %4s  %-21s %10s  holder\n",
		profile_view_name(holders->query.heap.view),
		holders->query.by_objects ? "%obj" : "%", "    95% interval",
		"objects");
	for (size_t i = 0; i < shown; i++)
		holders_print_who(
			file, &roster, holders, &holders->items[i],
			print_figures(file, &holders->items[i], holders));
	roster_free(&roster);
	if (shown < holders->count) {
		const struct holder rest = holders_rest(holders, shown);

		print_figures(file, &rest, holders);
		fprintf(file, "(%zu more)\n", holders->count - shown);
	}
	print_figures(file, &holders->total, holders);
	fputs("(total)\n", file);
}
