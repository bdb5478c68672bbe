// SPDX-License-Identifier: MIT
/*
 * brood HOW COUNT: children in turn. They exec /bin/true, or end by "_exit" or
 * "kill", or have a child of their own ("nest"); or all "idle" until our input
 * ends. Then it prints a line, and waits for that end itself.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void await_end_of_input(void)
{
	char byte;

	while (read(STDIN_FILENO, &byte, 1) > 0)
		;
}

static _Noreturn void live(const char *how, int ready)
{
	close(ready);
	if (!strcmp(how, "exec"))
		execl("/bin/true", "true", NULL);
	if (!strcmp(how, "kill"))
		raise(SIGKILL);
	if (!strcmp(how, "idle"))
		await_end_of_input();
	if (!strcmp(how, "nest") && fork() > 0)
		wait(NULL);
	_exit(0);
}

int main(int argc, char **argv)
{
	int ready[2];
	char byte;

	if (argc != 3 || pipe(ready))
		return 2;
	for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
		const pid_t pid = fork();

		if (!pid)
			live(argv[1], ready[1]);
		if (pid < 0)
			return 1;
		if (strcmp(argv[1], "idle") != 0)
			wait(NULL);
	}
	close(ready[1]);
	if (read(ready[0], &byte, 1))
		return 1;
	puts("ready");
	fflush(stdout);
	await_end_of_input();
	while (wait(NULL) > 0)
		;
	return 0;
}
