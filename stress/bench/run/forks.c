// SPDX-License-Identifier: MIT
/* forks COUNT [PROGRAM]: children in turn, which exec PROGRAM or just end. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0;
	     left--) {
		const pid_t pid = fork();
		int status;

		if (!pid && argc > 2) {
			execv(argv[2], argv + 2);
			_exit(127);
		}
		if (!pid)
			_exit(0);
		if (pid < 0 || waitpid(pid, &status, 0) < 0 || status)
			return 1;
	}
	return 0;
}
