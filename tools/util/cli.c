// SPDX-License-Identifier: MIT
#include "tools/util/cli.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/units.h"
#include "tools/util/human.h"
#include "tools/util/map.h"

/* NOLINTBEGIN(concurrency-mt-unsafe): the command has one thread. */

static const struct command *current;

int cli_run(const struct command *command, int argc, char **argv)
{
	current = command;
	optind = 0;
	return command->run(argc, argv);
}

static _Noreturn void help(void)
{
	printf("Usage: heaptally %s %s\n%s", current->name, current->synopsis,
	       current->help);
	puts("  -h, --help             show this help");
	if (current->more_help)
		current->more_help();
	exit(cli_finish(EXIT_SUCCESS));
}

static _Noreturn void bad_option(const char *word)
{
	const bool is_long = !strncmp(word, "--", 2);
	const int len = (int)strcspn(word, "=");

	if (!optopt)
		cli_usage("unknown or ambiguous option '%.*s'", len, word);
	for (const struct option *o = current->options; o->name; o++)
		if (is_long && word[len] && o->val == optopt)
			cli_usage("--%s takes no value", o->name);
	cli_usage("unknown option '-%c'", optopt);
}

int cli_option(int argc, char **argv)
{
	const char *own = current->short_options ? current->short_options : "";
	const bool in_order = *own == '+';
	char letters[128];
	int option;

	snprintf(letters, sizeof(letters), "%s:h%s", in_order ? "+" : "",
		 own + in_order);
	option = getopt_long(argc, argv, letters, current->options, NULL);
	if (option == 'h')
		help();
	if (option == ':')
		cli_usage("%s needs a value", argv[optind - 1]);
	if (option == '?')
		bad_option(argv[optind - 1]);
	return option;
}

char **cli_operands(int argc, char **argv, int min, int max)
{
	if (argc - optind < min)
		cli_usage("missing operand: expected %s", current->synopsis);
	if (argc - optind > max)
		cli_usage("unexpected operand '%s'", argv[optind + max]);
	return argv + optind;
}

static void check_value(const char *option, const char *text, const char *why)
{
	if (why)
		cli_usage("%s: '%s' %s", option, text, why);
}

uint64_t cli_time(const char *option, const char *text)
{
	uint64_t ns = 0;

	check_value(option, text, htally_parse_time(text, false, &ns));
	check_value(option, text, ns ? NULL : "must be above 0");
	return ns;
}

uint64_t cli_size(const char *option, const char *text)
{
	uint64_t bytes = 0;

	check_value(option, text, htally_parse_size(text, &bytes));
	return bytes;
}

uint64_t cli_count(const char *option, const char *text)
{
	uint64_t count = 0;

	check_value(option, text, htally_parse_count(text, &count));
	return count;
}

/* Room for two paths. */
#define MESSAGE_SIZE 8192

/* The messages of this round and of the one before, once rounds have begun. */
static struct map said, said_before;
static bool in_rounds;

void cli_begin_round(void)
{
	map_free(&said_before);
	said_before = said;
	said = (struct map){ 0 };
	in_rounds = true;
}

static bool repeats(const char *message)
{
	if (!in_rounds)
		return false;
	/* The map may run out of memory, and say so. */
	in_rounds = false;
	map_number(&said, message, strlen(message));
	in_rounds = true;
	return map_find(&said_before, message, strlen(message));
}

static void say(const char *message, const char *before, const char *after)
{
	char safe[2 * MESSAGE_SIZE];

	fprintf(stderr, "heaptally: %s%s%s\n",
		human_name(safe, sizeof(safe), message), before, after);
}

void cli_explain(int cause, const char *fmt, ...)
{
	char message[MESSAGE_SIZE];
	va_list args;

	va_start(args, fmt);
	vsnprintf(message, sizeof(message), fmt, args);
	va_end(args);
	if (!repeats(message))
		say(message, cause ? ": " : "", cause ? strerror(-cause) : "");
}

_Noreturn void cli_usage(const char *fmt, ...)
{
	char message[MESSAGE_SIZE], hint[64];
	va_list args;

	va_start(args, fmt);
	vsnprintf(message, sizeof(message), fmt, args);
	va_end(args);
	snprintf(hint, sizeof(hint), "'heaptally %s%s--help'",
		 current ? current->name : "", current ? " " : "");
	say(message, "; see ", hint);
	exit(current && current->usage_status ? current->usage_status :
						EXIT_USAGE);
}

uint64_t cli_next_round(uint64_t start_ns, uint64_t every_ns)
{
	const uint64_t now = htally_system_ns(CLOCK_MONOTONIC);

	return now + every_ns - (now - start_ns) % every_ns;
}

void cli_await_round(uint64_t start_ns, uint64_t every_ns)
{
	const uint64_t due = cli_next_round(start_ns, every_ns);
	const struct timespec until = { (time_t)(due / NS_PER_S),
					(long)(due % NS_PER_S) };

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) ==
	       EINTR)
		;
}

int cli_finish(int status)
{
	const int cause = fflush(stdout) ? -errno : 0;

	if (!cause && !ferror(stdout))
		return status;
	cli_explain(cause, "can't write standard output");
	return status ? status : EXIT_FAILURE;
}

void *cli_resize(void *array, size_t count, size_t size)
{
	array = reallocarray(array, MAX_OF(count, 1), size);
	if (!array)
		exit(cli_fail("out of memory"));
	return array;
}

void *cli_grow(void *array, size_t count, size_t size)
{
	/* Its room is a power of two. */
	if (array && (count & (count - 1)))
		return array;
	return cli_resize(array, 2 * count, size);
}

char *cli_format(const char *fmt, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, fmt);
	len = vasprintf(&text, fmt, args);
	va_end(args);
	if (len < 0)
		exit(cli_fail("out of memory"));
	return text;
}

/* NOLINTEND(concurrency-mt-unsafe) */
