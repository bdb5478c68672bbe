// SPDX-License-Identifier: MIT
/* Holders as people read them. */
#include <inttypes.h>
#include <string.h>

#include "tools/profile/holders.h"
#include "tools/util/human.h"

#define NAME_SIZE 200
#define ROW "%9s %4s  %9s %s %-9s %10s  "

const char *holders_lifetime_name(size_t lifetime_class)
{
	static const char *const names[HTALLY_LIFETIME_CLASSES] = {
		"<10us",  "<100us", "<1ms", "<10ms",
		"<100ms", "<1s",    "<10s", ">=10s",
	};

	return names[lifetime_class];
}

static void print_name(FILE *file, const char *before, const char *name)
{
	char safe[NAME_SIZE];

	fprintf(file, "%s%s", before, human_name(safe, sizeof(safe), name));
}

static void print_symbol(FILE *file, const struct symbol *symbol, bool line)
{
	print_name(file, "", symbol->name);
	/* A host's frame with no name has its place for one. */
	if (!line || !*symbol->file ||
	    !strncmp(symbol->name, symbol->file, strlen(symbol->file)))
		return;
	print_name(file, "  ", basename(symbol->file));
	if (symbol->line)
		fprintf(file, ":%" PRIu32, symbol->line);
}

/* A name that all its sites share is shown even if it was not asked for. */
static void print_labels(FILE *file, const struct holder *holder, uint32_t by)
{
	const char *gap = by & HOLDERS_BY_STACK ? "  " : "";
	const bool purpose = holder->purpose && *holder->purpose;

	if (purpose || (by & HOLDERS_BY_PURPOSE)) {
		print_name(file, gap, purpose ? holder->space : "[no purpose]");
		if (purpose)
			print_name(file, "/", holder->purpose);
		gap = "  ";
	}
	if (holder->type && *holder->type)
		print_name(file, gap, holder->type);
	else if (by & HOLDERS_BY_TYPE)
		print_name(file, gap, "[no type]");
}

static bool same_place(const struct symbol *a, const struct symbol *b,
		       bool line)
{
	return a->name == b->name &&
	       (!line || (a->file == b->file && a->line == b->line));
}

void holders_print_who(FILE *file, const struct holders *holders,
		       const struct holder *holder, int indent)
{
	const bool line = holders->query.by & HOLDERS_BY_LINE;
	const struct symbol *const *stack;
	const size_t count = holders_stack(holders, holder, &stack);

	if (count)
		print_symbol(file, stack[0], line);
	print_labels(file, holder, holders->query.by);
	for (size_t i = 1, run; i < count; i += run) {
		for (run = 1; i + run < count &&
			      same_place(stack[i], stack[i + run], line);)
			run++;
		fprintf(file, "\n%*s", indent + 2, "");
		print_symbol(file, stack[i], line);
		if (run > 1)
			fprintf(file, "  (%zu times)", run);
	}
	fputc('\n', file);
}

/* Returns its width. */
static int print_figures(FILE *file, const struct holder *holder, double total)
{
	char share[16], objects[32];

	snprintf(share, sizeof(share), "%.0f%%",
		 total > 0 ? 100 * holder->bytes / total : 0);
	snprintf(objects, sizeof(objects), "%.0f", holder->objects);
	return fprintf(file, ROW, human_size(holder->bytes).text, share,
		       human_size(holder->low).text, "-",
		       human_size(holder->high).text, objects);
}

void holders_print(FILE *file, const struct holders *holders, size_t limit)
{
	const size_t shown =
		limit ? MIN_OF(limit, holders->count) : holders->count;
	const double total = holders->total.bytes;

	fprintf(file, "%9s %4s  %-21s %10s  holder\n",
		profile_view_name(holders->query.heap.view), "%",
		"    95% interval", "objects");
	for (size_t i = 0; i < shown; i++)
		holders_print_who(
			file, holders, &holders->items[i],
			print_figures(file, &holders->items[i], total));
	if (shown < holders->count) {
		const struct holder rest = holders_rest(holders, shown);

		print_figures(file, &rest, total);
		fprintf(file, "(%zu more)\n", holders->count - shown);
	}
	print_figures(file, &holders->total, total);
	fputs("(total)\n", file);
}
