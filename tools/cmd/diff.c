// SPDX-License-Identifier: MIT
/* heaptally diff: what grew and shrank between two hosts, or two moments. */
#include <inttypes.h>

#include "tools/profile/compare.h"
#include "tools/profile/notes.h"
#include "tools/target/side.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"
#include "tools/util/output.h"
#include "tools/util/table.h"

enum {
	OPTION_FOLDED = CHOICE_OWN
};

struct request {
	struct choices choices;
	const char *path;
	bool all;
	bool folded;
};

struct change {
	const struct row *row;
	int64_t before;
	int64_t after;
};

/* The difference of two int64_t may not fit in one. */
static uint64_t distance(const struct change *change)
{
	return (uint64_t)MAX_OF(change->after, change->before) -
	       (uint64_t)MIN_OF(change->after, change->before);
}

static double bytes_moved(const struct change *change)
{
	return (double)distance(change) * (double)change->row->unit_bytes;
}

static int largest_first(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	if (!a->row->unit_bytes != !b->row->unit_bytes)
		return a->row->unit_bytes ? -1 : 1;
	if (bytes_moved(a) != bytes_moved(b))
		return bytes_moved(a) > bytes_moved(b) ? -1 : 1;
	return row_compare(a->row, b->row);
}

/* A row that one side lacks is 0 there. Returns how many changes there are. */
static size_t pair_up(struct change *changes, const struct rows *a,
		      const struct rows *b)
{
	size_t count = 0, i = 0, j = 0;

	while (i < a->count || j < b->count) {
		const int order =
			i == a->count ? 1 :
			j == b->count ? -1 :
					row_compare(&a->items[i], &b->items[j]);

		changes[count++] = (struct change){
			.row = order <= 0 ? &a->items[i] : &b->items[j],
			.before = order <= 0 ? a->items[i].live : 0,
			.after = order >= 0 ? b->items[j].live : 0,
		};
		i += order <= 0;
		j += order >= 0;
	}
	return count;
}

static void add_change(struct table *table, const struct change *change)
{
	const struct row *row = change->row;
	const bool fell = change->after < change->before;
	const double bytes = fell ? -bytes_moved(change) : bytes_moved(change);

	table_add(table, "%s", row->kind);
	table_add(table, "%s", row->space);
	table_add(table, "%s", row->name);
	table_add(table, "%" PRId64, change->before);
	table_add(table, "%" PRId64, change->after);
	table_add(table, "%s%" PRIu64,
		  fell		   ? "-" :
		  distance(change) ? "+" :
				     "",
		  distance(change));
	/* The precision prints nothing for 0. */
	table_add(table, "%.0" PRIu64, row->unit_bytes);
	table_add(table, "%s", row->unit_bytes ? human_change(bytes).text : "");
}

static void print_rows(FILE *file, const struct rows *a, const struct rows *b,
		       bool all)
{
	static const char *const titles[] = {
		"#",   "<space>",  "<name>", "<a>",
		"<b>", "<change>", "<unit>", "<size>",
	};
	struct change *changes =
		cli_resize(NULL, a->count + b->count, sizeof(*changes));
	const size_t count = pair_up(changes, a, b);
	struct table table = { .align = "lllrrrrr" };

	qsort(changes, count, sizeof(*changes), largest_first);
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		table_add(&table, "%s", titles[i]);
	for (size_t i = 0; i < count; i++)
		if (all || distance(&changes[i]))
			add_change(&table, &changes[i]);
	table_finish(&table, file);
	free(changes);
}

static bool has_samples(const struct side *side)
{
	return side->target.recording &&
	       htally_recording_site(side->target.recording, 0);
}

static bool has_profile(const struct side *side)
{
	return side->target.recording &&
	       htally_recording_has_profile(side->target.recording);
}

static int need_profile(const struct side *side, const char *word)
{
	if (side->target.recording)
		return profile_required(&side->target);
	return cli_fail("%s is text, with no heap profile: give a recording",
			word);
}

static int compare(const struct request *request, const struct side *a,
		   const struct side *b, char **words)
{
	const struct choices *choices = &request->choices;
	const bool asked =
		request->folded || choices->view_given || choices->shape_given;
	struct output out;

	if (asked && (need_profile(a, words[0]) || need_profile(b, words[1])))
		return EXIT_FAILURE;
	if (output_open(&out, request->path, 0))
		return EXIT_FAILURE;
	if (request->folded) {
		profile_compare(out.file, &a->target, &b->target, choices,
				COMPARE_FOLDED);
		return output_close(&out, 0);
	}
	print_rows(out.file, &a->rows, &b->rows, request->all);
	if (asked || (has_profile(a) && has_profile(b) &&
		      (has_samples(a) || has_samples(b)))) {
		fputc('\n', out.file);
		profile_compare(out.file, &a->target, &b->target, choices,
				request->all ? COMPARE_ALL : COMPARE_CHANGED);
	}
	return output_close(&out, 0);
}

static int run(int argc, char **argv)
{
	struct request request = { .choices =
					   CHOICES_INIT(HOLDERS_BY_FUNCTION) };
	struct side a = { .target.fd = -1 }, b = a;
	int option, status = EXIT_FAILURE;
	char **words;

	while ((option = cli_option(argc, argv)) != -1) {
		if (option == 'o')
			request.path = optarg;
		else if (option == 'a')
			request.all = true;
		else if (option == OPTION_FOLDED)
			request.folded = true;
		else
			choices_take(&request.choices, option, optarg);
	}
	if (request.folded && request.choices.shape_given)
		cli_usage(
			"--folded writes every stack whole; drop --by, --depth and --limit");
	words = cli_operands(argc, argv, 2, 2);
	if (!side_read(&a, words[0]) && !side_read(&b, words[1]))
		status = compare(&request, &a, &b, words);
	side_free(&a);
	side_free(&b);
	return status;
}

static const struct option options[] = {
	{ "all", no_argument, NULL, 'a' },
	{ "output", required_argument, NULL, 'o' },
	CHOICES_OPTIONS,
	{ "folded", no_argument, NULL, OPTION_FOLDED },
	CLI_OPTIONS_END,
};

const struct command diff_command = {
	.name = "diff",
	.summary = "show what grew and shrank from A to B",
	.synopsis = "[OPTION]... A B",
	/* clang-format off */
	.help = "Show how live counts changed from A to B, the largest change in bytes first.\n"
		"Each is a recording, a process id, or saved output of cat (- for stdin).\n"
		"If both have heap profiles, show next which code's memory changed.\n\n"
		"  -a, --all              show unchanged rows too\n"
		CHOICES_HELP("function")
		"      --folded           only the stacks, for a differential flame graph\n"
		"  -o, --output=FILE      write to FILE\n",
	/* clang-format on */
	.short_options = "an:o:",
	.options = options,
	.run = run,
};
