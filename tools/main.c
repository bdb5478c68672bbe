// SPDX-License-Identifier: MIT
/* The heaptally command: picks a subcommand from commands.def. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "config.h"
#include "tools/util/cli.h"

static const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "tools/commands.def"
#undef COMMAND
};

static int help(void)
{
	puts("Usage: heaptally COMMAND [OPTION]... [TARGET]...\n"
	     "Show what a program's memory is for, while it runs or after it is killed.\n"
	     "\nCommands:");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %-8s %s\n", commands[i]->name, commands[i]->summary);
	puts("\nA TARGET is a recording, a pack or, if all digits, a process id.\n"
	     "HEAPTALLY_ALLOCATORS='my_alloc,pool_*' charges those functions' callers.\n"
	     "See 'heaptally COMMAND --help', 'heaptally --version' and heaptally(1).");
	return EXIT_SUCCESS;
}

static const struct command *find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i]->name))
			return commands[i];
	cli_usage("unknown %s '%s'", *name == '-' ? "option" : "command", name);
}

/*
 * Keeps our files off the number of a closed stream. The stand-in fails when
 * used, and is gone after exec, just as the closed one would be.
 */
static void hold_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", O_PATH | O_CLOEXEC) < 0)
			return;
}

static int dispatch(int argc, char **argv)
{
	static char help_option[] = "--help";

	if (argc < 1)
		cli_usage("missing command");
	if (!strcmp(argv[0], "--version") || !strcmp(argv[0], "-V")) {
		puts(PACKAGE_STRING);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[0], "help") && argc > 1) {
		char *words[] = { argv[1], help_option, NULL };

		return cli_run(find(argv[1]), 2, words);
	}
	if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") ||
	    !strcmp(argv[0], "help"))
		return help();
	return cli_run(find(argv[0]), argc, argv);
}

int main(int argc, char **argv)
{
	hold_closed_streams();
	return cli_finish(dispatch(argc - 1, argv + 1));
}
