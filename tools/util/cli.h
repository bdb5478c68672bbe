/* SPDX-License-Identifier: MIT */
/* What subcommands share: their description, options and messages. */
#ifndef HTALLY_TOOLS_UTIL_CLI_H
#define HTALLY_TOOLS_UTIL_CLI_H

#include <getopt.h>
#include <stdlib.h>

#include "lib/compiler.h"

#define EXIT_USAGE 2
#define CLI_ERROR_SIZE 512

/* Every table of long options ends with this. */
#define CLI_OPTIONS_END                                                        \
	{ "help", no_argument, NULL, 'h' },                                    \
	{                                                                      \
		0                                                              \
	}
/* Options with no short form are numbered from here. */
#define CLI_LONG_ONLY 256

struct command {
	const char *name;
	const char *summary;  /* for heaptally --help */
	const char *synopsis; /* what follows the name */
	const char *help;     /* ends with the options, less --help */
	void (*more_help)(void);
	/* As getopt's, less "h". A leading '+' stops at the first operand. */
	const char *short_options;
	const struct option *options;
	int usage_status; /* 0 for EXIT_USAGE */
	/* argv[0] is the name. Returns the exit status. */
	int (*run)(int argc, char **argv);
};

#define COMMAND(name) extern const struct command name##_command;
#include "tools/commands.def"
#undef COMMAND

int cli_run(const struct command *command, int argc, char **argv);

/* The next option, or -1. Exits after --help, or after a bad option. */
int cli_option(int argc, char **argv);
/* The operands, once the options are read. Exits if there are too few or many. */
char **cli_operands(int argc, char **argv, int min, int max);
/* These exit on a bad value. A time is above 0, and in nanoseconds. */
uint64_t cli_time(const char *option, const char *text);
uint64_t cli_size(const char *option, const char *text);
uint64_t cli_count(const char *option, const char *text);

/*
 * Each message is one line on standard error, made safe for a terminal. The
 * failures give EXIT_FAILURE; @cause is a negative errno.
 */
void cli_explain(int cause, const char *fmt, ...) __printf(2, 3);
#define cli_note(...) cli_explain(0, __VA_ARGS__)
#define cli_fail(...) (cli_explain(0, __VA_ARGS__), EXIT_FAILURE)
#define cli_fail_errno(cause, ...)                                             \
	(cli_explain(cause, __VA_ARGS__), EXIT_FAILURE)
_Noreturn void cli_usage(const char *fmt, ...) __printf(1, 2);

/* Rounds keep to a grid on the monotonic clock, and skip those that passed. */
uint64_t cli_next_round(uint64_t start_ns, uint64_t every_ns);
void cli_await_round(uint64_t start_ns, uint64_t every_ns);

/* From now on, a message that the round before had too is not said again. */
void cli_begin_round(void);

/* Flushes stdout. Returns @status, or a failure if something was lost. */
int cli_finish(int status);

/* These exit when memory runs out. */
void *cli_resize(void *array, size_t count, size_t size);
/* Makes room for one more in an array that has only ever grown this way. */
void *cli_grow(void *array, size_t count, size_t size);
char *cli_format(const char *fmt, ...) __printf(1, 2);

#endif
