// SPDX-License-Identifier: MIT
/* heaptally top: a host as it runs, on a screen or as plain text. */
#include <locale.h>
#include <string.h>
#include <sys/ioctl.h>

#include "lib/clock.h"
#include "tools/profile/choices.h"
#include "tools/top/screen.h"
#include "tools/top/terminal.h"
#include "tools/top/view.h"
#include "tools/util/cli.h"
#include "tools/util/output.h"

/* Wide enough for any name and every column; only stacks are ever cut. */
#define STREAM_WIDTH 1200
#define STREAM_PROSE_WIDTH 100

enum {
	OPTION_EVERY = CLI_LONG_ONLY,
	OPTION_PROFILE,
	OPTION_DEPTH,
	OPTION_RAW,
};

struct request {
	const char *word; /* NULL for no target */
	const char *baseline;
	const char *path;
	uint64_t every_ns;
	uint64_t frames; /* of plain text; 0 for no limit */
	uint64_t depth;
	enum order order;
	enum htally_view profile;
	bool reversed;
	bool plain;
	bool raw;
};

/* Takes @target over, also on a failure. */
static int start(struct watch *watch, struct target *target,
		 const struct request *request)
{
	watch_start(watch, target, request->every_ns);
	watch->stacks.raw = request->raw;
	watch_profile(watch, request->profile, request->depth);
	if (request->baseline &&
	    watch_baseline_from(watch, request->baseline)) {
		watch_stop(watch);
		return EXIT_FAILURE;
	}
	watch_sort(watch, request->order, request->reversed);
	return 0;
}

struct stream {
	FILE *file;
	int row;
	int column;
};

/* Spaces are written only once text follows them. */
static void draw_in_stream(struct page *page, enum style style,
			   const char *text)
{
	struct stream *stream = page->arg;
	size_t len = strlen(text);
	const size_t whole = len;

	(void)style;
	while (len && text[len - 1] == ' ')
		len--;
	if (!len)
		return;
	for (; stream->row < page->row; stream->row++, stream->column = 0)
		fputc('\n', stream->file);
	fprintf(stream->file, "%*s%.*s", page->column - stream->column, "",
		(int)len, text);
	stream->column =
		page->column + page_measure(page, text) - (int)(whole - len);
}

static int prose_width(int fd)
{
	struct winsize size = { 0 };

	if (ioctl(fd, TIOCGWINSZ, &size) || !size.ws_col)
		return STREAM_PROSE_WIDTH;
	return MIN_OF(size.ws_col, STREAM_WIDTH);
}

static int print_frame(struct watch *watch, const char *path)
{
	struct view view = { .watch = watch, .whole_run = true };
	struct stream stream = { 0 };
	struct page page = {
		.width = STREAM_WIDTH,
		.unicode = page_locale_is_unicode(),
		.draw = draw_in_stream,
		.arg = &stream,
	};
	struct output out;

	if (output_open(&out, path, 0))
		return EXIT_FAILURE;
	stream.file = out.file;
	page.prose_width = prose_width(out.fd);
	if (watch->readings > 1 && !out.replaces)
		fputc('\n', out.file);
	view_draw(&page, &view);
	fputc('\n', out.file);
	return output_close(&out, 0);
}

static int run_plain(struct watch *watch, const struct request *request)
{
	const uint64_t start_ns = htally_system_ns(CLOCK_MONOTONIC);
	char why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };

	while (!print_frame(watch, request->path)) {
		stacks_warn(&watch->stacks);
		if (watch->readings == request->frames || !watch_is_live(watch))
			return 0;
		cli_await_round(start_ns, request->every_ns);
		if (watch_refresh(watch, &error))
			return cli_fail("%s: %s", watch->target.path, why);
	}
	return EXIT_FAILURE;
}

/* Returns the exit status, or -1 if there is no terminal to use. */
static int run_screen(struct watch *watch, const struct request *request)
{
	char why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };
	enum screen_end end;
	struct target target;

	if (request->plain || !terminal_open())
		return -1;
	end = request->word ? screen_run(watch, &error) : SCREEN_PICK;
	while (end == SCREEN_PICK && picker_run(&target, request->every_ns)) {
		struct request fresh = *request;

		/* The baseline was for the first host. */
		fresh.baseline = NULL;
		if (fresh.order == ORDER_CHANGE)
			fresh.order = ORDER_LIVE;
		watch_stop(watch);
		start(watch, &target, &fresh);
		end = screen_run(watch, &error);
	}
	terminal_close();
	stacks_warn(&watch->stacks);
	if (end == SCREEN_FAILED)
		return cli_fail("%s: %s", watch->target.path, why);
	return 0;
}

static int list_hosts(const struct request *request)
{
	char name[] = "list", *option = NULL;
	int status;

	if (request->path)
		option = cli_format("--output=%s", request->path);
	status = cli_run(&list_command, option ? 2 : 1,
			 (char *[]){ name, option, NULL });
	free(option);
	return status;
}

static enum order order_named(const char *name)
{
	for (enum order order = 0; order < ORDERS; order++)
		if (!strcmp(name, order_names[order]))
			return order;
	cli_usage(
		"unknown order '%s': use live, alloc, net, peak, change or name",
		name);
}

static void parse(struct request *request, int argc, char **argv)
{
	int option;

	while ((option = cli_option(argc, argv)) != -1) {
		if (option == 's')
			request->order = order_named(optarg);
		else if (option == 'b')
			request->baseline = optarg;
		else if (option == 'o')
			request->path = optarg;
		else if (option == 'n')
			request->frames = cli_count("--count", optarg);
		else if (option == OPTION_EVERY)
			request->every_ns = cli_time("--every", optarg);
		else if (option == OPTION_PROFILE)
			request->profile = choices_view(optarg);
		else if (option == OPTION_DEPTH)
			request->depth = cli_count("--depth", optarg);
		if (option == 'n' && !request->frames)
			cli_usage("--count must be above 0");
		request->raw |= option == OPTION_RAW;
		request->reversed |= option == 'r';
		request->plain |=
			option == 'p' || option == 'n' || option == 'o';
	}
	request->word = *cli_operands(argc, argv, 0, 1);
	if (!request->depth || request->depth > STACK_DEPTH_MAX)
		cli_usage("--depth must be from 1 to %d", STACK_DEPTH_MAX);
	if (request->order == ORDER_CHANGE && !request->baseline)
		cli_usage("--sort=change needs --baseline");
	if (request->baseline && !request->word)
		cli_usage("--baseline needs a TARGET");
	if (!request->every_ns && !request->frames)
		request->frames = 1;
	if (!request->every_ns)
		request->every_ns = NS_PER_S;
}

static int run(int argc, char **argv)
{
	struct watch watch = { .target.fd = -1 };
	struct request request = { .depth = STACK_DEPTH_DEFAULT,
				   .profile = VIEW_HELD };
	struct target target;
	int status;

	parse(&request, argc, argv);
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread. */
	setlocale(LC_CTYPE, "");
	if (request.word && (target_open(&target, request.word, WATCH_LOAD) ||
			     start(&watch, &target, &request)))
		return EXIT_FAILURE;
	status = run_screen(&watch, &request);
	if (status < 0)
		status = request.word ? run_plain(&watch, &request) :
					list_hosts(&request);
	watch_stop(&watch);
	return status;
}

static const struct option options[] = {
	{ "every", required_argument, NULL, OPTION_EVERY },
	{ "sort", required_argument, NULL, 's' },
	{ "reverse", no_argument, NULL, 'r' },
	{ "baseline", required_argument, NULL, 'b' },
	{ "profile", required_argument, NULL, OPTION_PROFILE },
	{ "depth", required_argument, NULL, OPTION_DEPTH },
	{ "raw", no_argument, NULL, OPTION_RAW },
	{ "plain", no_argument, NULL, 'p' },
	{ "count", required_argument, NULL, 'n' },
	{ "output", required_argument, NULL, 'o' },
	CLI_OPTIONS_END,
};

const struct command top_command = {
	.name = "top",
	.summary = "watch a host's purposes, collections, stacks and findings",
	.synopsis = "[OPTION]... [TARGET]",
	.help = "Watch a host's purposes, collections, stacks and findings; ? gives the keys.\n"
		"TARGET is a recording or a process id. Without one, pick from a list.\n"
		"Off a terminal, print plain text: once, unless --every or --count is given.\n\n"
		"      --every=TIME       read again every TIME (default: 1s)\n"
		"  -s, --sort=COLUMN      live (default), alloc, net, peak, change or name\n"
		"  -r, --reverse          reverse the order\n"
		"  -b, --baseline=FILE    compare against a recording, or saved output of cat\n"
		"      --profile=WHICH    " VIEWS_HELP
		"      --depth=N          frames to a stack (default 4; up to 32)\n" RAW_HELP
		"  -p, --plain            print plain text on a terminal too\n"
		"  -n, --count=N          print plain text N times, or until the host is gone\n"
		"  -o, --output=FILE      write plain text to FILE, replacing it each time\n",
	.short_options = "s:rb:pn:o:",
	.options = options,
	.run = run,
};
