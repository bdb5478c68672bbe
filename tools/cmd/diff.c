// SPDX-License-Identifier: MIT
/* heaptally diff: what grew and shrank between two hosts, or two moments. */
#include <inttypes.h>
#include <string.h>

#include "hosts/preload/launch.h"
#include "tools/profile/compare.h"
#include "tools/profile/notes.h"
#include "tools/profile/past.h"
#include "tools/target/side.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"
#include "tools/util/output.h"
#include "tools/util/table.h"

enum {
	OPTION_FOLDED = CHOICE_OWN,
	OPTION_FROM,
	OPTION_TO
};

struct request {
	struct choices choices;
	const char *path;
	bool all;
	bool folded;
	bool stretch;	   /* of one target */
	uint64_t times[2]; /* its ends; UINT64_MAX for the present */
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

/* A gauge has no unit, but those of the preloads are known. */
static bool is_size(const struct row *row)
{
	const struct launch_gauge *gauge = launch_gauge_named(row->name);

	return row->unit_bytes || (gauge && gauge->bytes);
}

static void add_change(struct table *table, const struct change *change)
{
	const struct row *row = change->row;
	const bool fell = change->after < change->before;
	const double bytes =
		(double)distance(change) * (double)MAX_OF(row->unit_bytes, 1);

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
	table_add(table, "%s",
		  is_size(row) ? human_change(fell ? -bytes : bytes).text : "");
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

static int need_view(const struct request *request, const struct target *target)
{
	const struct choices *choices = &request->choices;

	return profile_required(target) ||
	       (choices->view_given &&
		survivors_required(target, choices->query.heap.view));
}

static int need_profile(const struct request *request, const struct side *side,
			const char *word)
{
	if (side->target.recording)
		return need_view(request, &side->target);
	return cli_fail("%s is text, with no heap profile: give a recording",
			word);
}

static bool asks_for_stacks(const struct request *request)
{
	return request->folded || request->choices.view_given ||
	       request->choices.shape_given;
}

/* @heaps is NULL to compare only the rows. */
static int print(const struct request *request, const struct rows *a,
		 const struct rows *b, const struct compared *heaps)
{
	struct output out;

	if (output_open(&out, request->path, 0))
		return EXIT_FAILURE;
	if (!request->folded)
		print_rows(out.file, a, b, request->all);
	if (!request->folded && heaps)
		fputc('\n', out.file);
	if (heaps)
		profile_compare(out.file, heaps, &request->choices,
				request->folded ? COMPARE_FOLDED :
				request->all	? COMPARE_ALL :
						  COMPARE_CHANGED);
	return output_close(&out, 0);
}

static int compare(const struct request *request, const struct side *a,
		   const struct side *b, char **words)
{
	const struct compared heaps[] = { { .target = &a->target },
					  { .target = &b->target } };
	const bool asked = asks_for_stacks(request);
	const bool sampled = has_profile(a) && has_profile(b) &&
			     (has_samples(a) || has_samples(b));

	if (asked && (need_profile(request, a, words[0]) ||
		      need_profile(request, b, words[1])))
		return EXIT_FAILURE;
	return print(request, &a->rows, &b->rows,
		     asked || sampled ? heaps : NULL);
}

static int compare_two(const struct request *request, char **words)
{
	struct side a = { .target.fd = -1 }, b = a;
	int status = EXIT_FAILURE;

	if (!side_read(&a, words[0]) && !side_read(&b, words[1]))
		status = compare(request, &a, &b, words);
	side_free(&a);
	side_free(&b);
	return status;
}

static int rows_at(struct rows *rows, const struct target *target,
		   const struct point *point)
{
	struct htally_snapshot snap = target->recording->current;
	int status;

	snap.notes = NULL;
	snap.data = cli_resize(NULL, htally_snapshot_data_size(snap.count), 1);
	memset(snap.data, 0, htally_snapshot_data_size(snap.count));
	for (uint32_t id = 0; id < snap.count; id++)
		htally_snapshot_added(&snap)[id].units =
			(uint64_t)point_units(point, id);
	status = side_rows_of(rows, &snap, target->path);
	free(snap.data);
	return status;
}

static int compare_stretch(const struct request *request,
			   const struct target *target)
{
	const struct htally_loaded_profile *profile =
		target->recording->profile;
	const bool asked = asks_for_stacks(request);
	const bool stacks = asked || (profile && profile->moment_count);
	struct compared heaps[2];
	struct rows rows[2] = { 0 };
	struct point ends[2];
	int status = asked && need_view(request, target);

	for (int i = 0; i < 2 && !status; i++) {
		ends[i] = point_of_snapshot(&target->recording->current);
		if (request->times[i] != UINT64_MAX)
			status = past_find(target, request->times[i], stacks,
					   &ends[i]);
		status = status || rows_at(&rows[i], target, &ends[i]);
		heaps[i] = (struct compared){ target, ends[i].moment };
	}
	status = status ||
		 print(request, &rows[0], &rows[1], stacks ? heaps : NULL);
	if (!status)
		cli_note(
			"%s: a is the heap at %s, and b at %s%s", target->path,
			human_time(ends[0].ns).text,
			human_time(ends[1].ns).text,
			profile && !profile->watched ?
				"; an earlier heaptally made it, and kept no past holders" :
				"");
	rows_free(&rows[0]);
	rows_free(&rows[1]);
	return status;
}

static int compare_one(const struct request *request, const char *word)
{
	struct target target;
	int status;

	if (!view_has_past(request->choices.query.heap.view))
		cli_usage("--from and --to compare live heaps; drop --profile");
	if (request->times[0] > request->times[1])
		cli_usage("--from is later than --to");
	if (target_open(&target, word,
			HTALLY_LOAD_PROFILE | HTALLY_LOAD_HISTORY))
		return EXIT_FAILURE;
	status = compare_stretch(request, &target);
	target_close(&target);
	return status;
}

static int run(int argc, char **argv)
{
	struct request request = {
		.choices = CHOICES_INIT(HOLDERS_BY_FUNCTION),
		.times = { 0, UINT64_MAX },
	};
	int option;

	while ((option = cli_option(argc, argv)) != -1) {
		if (option == 'o')
			request.path = optarg;
		else if (option == 'a')
			request.all = true;
		else if (option == OPTION_FOLDED)
			request.folded = true;
		else if (option == OPTION_FROM)
			request.times[0] = past_time("--from", optarg);
		else if (option == OPTION_TO)
			request.times[1] = past_time("--to", optarg);
		else
			choices_take(&request.choices, option, optarg);
		request.stretch |= option == OPTION_FROM || option == OPTION_TO;
	}
	if (request.choices.query.by & HOLDERS_BY_PROCESS)
		cli_usage("--by: each side of a diff is one process");
	if (request.folded && request.choices.shape_given &&
	    (request.choices.rows_given ||
	     request.choices.query.by != HOLDERS_BY_LABEL))
		cli_usage(
			"--folded writes every stack whole; drop --depth, --limit, --sort and any --by but label");
	if (request.stretch)
		return compare_one(&request, *cli_operands(argc, argv, 1, 1));
	return compare_two(&request, cli_operands(argc, argv, 2, 2));
}

static const struct option options[] = {
	{ "all", no_argument, NULL, 'a' },
	{ "output", required_argument, NULL, 'o' },
	CHOICES_OPTIONS,
	{ "from", required_argument, NULL, OPTION_FROM },
	{ "to", required_argument, NULL, OPTION_TO },
	{ "folded", no_argument, NULL, OPTION_FOLDED },
	CLI_OPTIONS_END,
};

const struct command diff_command = {
	.name = "diff",
	.summary = "show what grew and shrank from A to B",
	.synopsis = "[OPTION]... A B | --from=TIME --to=TIME TARGET",
	/* clang-format off */
	.help = "Show how live counts changed from A to B, the largest change in bytes first.\n"
		"Each is a recording, a process id, or saved output of cat (- for stdin).\n"
		"If both have heap profiles, show next which code's memory changed.\n\n"
		"      --from=TIME        A is TARGET at TIME since its start (default 0)\n"
		"      --to=TIME          B is TARGET at TIME (default: its end)\n"
		"  -a, --all              show unchanged rows too\n"
		CHOICES_HELP(" or label", "function")
		"      --folded           only the stacks, for a differential flame graph\n"
		"  -o, --output=FILE      write to FILE\n",
	/* clang-format on */
	.short_options = "an:o:",
	.options = options,
	.run = run,
};
