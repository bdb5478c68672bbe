// SPDX-License-Identifier: MIT
/* Prints what a program can see of its surroundings, after some allocations. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>

/* NOLINTBEGIN(concurrency-mt-unsafe): the other thread has ended by then. */

static void *allocate(void *arg)
{
	errno = EDOM;
	for (int i = 0; i < 3000; i++)
		free(malloc(30000));
	printf("errno %d\n", errno);
	return arg;
}

static void show_descriptors(void)
{
	DIR *dir = opendir("/proc/self/fd");

	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		const int fd = (int)strtol(entry->d_name, NULL, 10);

		if (*entry->d_name != '.')
			printf("descriptor %d %x %x\n", fd, fcntl(fd, F_GETFD),
			       fcntl(fd, F_GETFL));
	}
	if (dir)
		closedir(dir);
}

static void show_signals(void)
{
	struct itimerval timer;
	struct sigaction action;
	sigset_t mask, pending;
	stack_t stack;

	sigprocmask(SIG_BLOCK, NULL, &mask);
	sigpending(&pending);
	for (int signal = 1; signal < NSIG; signal++)
		if (!sigaction(signal, NULL, &action))
			printf("signal %d %d %d %d %d\n", signal,
			       action.sa_handler == SIG_DFL,
			       action.sa_handler == SIG_IGN,
			       sigismember(&mask, signal),
			       sigismember(&pending, signal));
	sigaltstack(NULL, &stack);
	printf("signal stack %d\n", stack.ss_flags);
	for (int which = ITIMER_REAL; which <= ITIMER_PROF; which++)
		if (!getitimer(which, &timer))
			printf("timer %d\n", timerisset(&timer.it_value));
}

static void show_process(void)
{
	static const char *const fields[] = {
		"Name:",    "Umask:",	    "Uid:",	"Gid:",
		"Threads:", "NoNewPrivs:",  "Seccomp:", "Cpus_allowed:",
		"CapEff:",  "THP_enabled:", "VmLck:"
	};
	FILE *status = fopen("/proc/self/status", "r");
	struct rlimit limit;
	char line[4096];

	while (status && fgets(line, sizeof(line), status))
		for (size_t i = 0; i < sizeof(fields) / sizeof(*fields); i++)
			if (!strncmp(line, fields[i], strlen(fields[i])))
				fputs(line, stdout);
	if (status)
		fclose(status);
	for (int which = 0; !getrlimit(which, &limit); which++)
		printf("limit %d %llu %llu\n", which,
		       (unsigned long long)limit.rlim_cur,
		       (unsigned long long)limit.rlim_max);
	printf("folder %s\n", getcwd(line, sizeof(line)));
	printf("priority %d\n", getpriority(PRIO_PROCESS, 0));
	printf("children %d\n", waitpid(-1, NULL, WNOHANG));
}

static void show_libc(void)
{
	const char *error = dlerror();

	printf("dlerror %s\n", error ? error : "none");
	printf("locale %s\n", setlocale(LC_ALL, NULL));
	printf("random %ld\n", random());
	printf("stderr %d\n", fwide(stderr, 0));
	for (char **entry = environ; *entry; entry++)
		printf("variable %s\n", *entry);
}

static void show(void)
{
	allocate(NULL);
	show_libc();
	show_descriptors();
	show_signals();
	fflush(stdout);
}

int main(void)
{
	pthread_t thread;
	int status;

	printf("errno at first %d\n", errno);
	show_process();
	if (pthread_create(&thread, NULL, allocate, NULL) ||
	    pthread_join(thread, NULL))
		return 1;
	show();
	if (!fork()) {
		show();
		show_process();
		return 0;
	}
	return wait(&status) < 0 || status;
}

/* NOLINTEND(concurrency-mt-unsafe) */
