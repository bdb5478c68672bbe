// SPDX-License-Identifier: MIT
/*
 * forks COUNT [[spawn] PROGRAM]: children in turn, which exec PROGRAM or just
 * end. It prints the milliseconds of CPU time that it and they took.
 */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static long cpu_us(int who)
{
	struct rusage usage = { 0 };

	getrusage(who, &usage);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 +
	       usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
}

static pid_t start(char *const *argv)
{
	pid_t pid;

	if (*argv && !strcmp(*argv, "spawn"))
		return posix_spawn(&pid, argv[1], NULL, NULL, argv + 1,
				   environ) ?
			       -1 :
			       pid;
	pid = fork();
	if (pid)
		return pid;
	if (*argv)
		execv(*argv, argv);
	_exit(*argv ? 127 : 0);
}

int main(int argc, char **argv)
{
	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0;
	     left--) {
		const pid_t pid = start(argv + 2);
		int status;

		if (pid < 0 || waitpid(pid, &status, 0) < 0 || status)
			return 1;
	}
	printf("%ld\n", (cpu_us(RUSAGE_SELF) + cpu_us(RUSAGE_CHILDREN)) / 1000);
	return 0;
}
