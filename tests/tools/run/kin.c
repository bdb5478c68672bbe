// SPDX-License-Identifier: MIT
/*
 * A program that makes a tree of processes. Its arguments are steps, such as
 * hold=3, taken in order. A child that a step forks takes the steps up to the
 * matching "end", and its parent waits and goes on after that.
 */
#include <grp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* NOLINTBEGIN(concurrency-mt-unsafe,clang-analyzer-unix.Malloc,cert-env33-c) */

#define MIB ((size_t)1 << 20)
#define expect(condition) ((condition) ? (void)0 : fail(#condition))

static char *title, *program;
static size_t title_size;
static char **next;
static void *volatile kept;

static _Noreturn void fail(const char *what)
{
	perror(what);
	exit(99);
}

static int number(const char *text)
{
	return (int)strtol(text, NULL, 10);
}

static void hold(const char *mib)
{
	kept = malloc((size_t)number(mib) * MIB);
}

static void release(const char *unused __attribute__((unused)))
{
	free(kept);
}

static void split(const char *unused __attribute__((unused)))
{
	const pid_t pid = fork();

	if (!pid)
		return;
	expect(waitpid(pid, NULL, 0) == pid);
	for (int depth = 1; depth; next++)
		depth += !strcmp(*next, "fork") - !strcmp(*next, "end");
}

static void end(const char *status)
{
	exit(number(status));
}

static void leave(const char *status)
{
	_exit(number(status));
}

static void die(const char *signal)
{
	raise(number(signal));
}

static void become(const char *user)
{
	const uid_t id = (uid_t)number(user);

	expect(!setgroups(0, NULL) && !setgid(id) && !setuid(id));
}

static void confine(const char *folder)
{
	expect(!chroot(folder) && !chdir("/"));
}

static void detach(const char *unused __attribute__((unused)))
{
	expect(!daemon(1, 0));
}

/* Until the pipe of that name has been opened for writing. */
static void await(const char *name)
{
	FILE *file = fopen(name, "r");

	expect(file && !fclose(file));
}

static void close_all(const char *unused __attribute__((unused)))
{
	for (int fd = STDERR_FILENO + 1; fd < 1024; fd++)
		close(fd);
}

static void set_title(const char *text)
{
	strncpy(title, text, title_size - 1);
}

static void clear(const char *unused __attribute__((unused)))
{
	expect(!clearenv());
}

static void show_environment(const char *unused __attribute__((unused)))
{
	for (char **entry = environ; entry && *entry; entry++)
		puts(*entry);
	fflush(stdout);
}

static void spawn_by(__typeof__(posix_spawn) *call, const char *step)
{
	char *args[] = { program, (char *)step, NULL };
	char *env[] = { "OWN=1", NULL };
	pid_t pid;

	expect(!call(&pid, program, NULL, NULL, args, env));
	expect(waitpid(pid, NULL, 0) == pid);
}

static void spawn(const char *step)
{
	spawn_by(posix_spawn, step);
}

static void spawnp(const char *step)
{
	spawn_by(posix_spawnp, step);
}

static const char *command_for(const char *step)
{
	static char command[4096];

	snprintf(command, sizeof(command), "exec '%s' %s", program, step);
	return command;
}

static void by_system(const char *step)
{
	expect(!system(command_for(step)));
}

static void by_popen(const char *step)
{
	FILE *stream = popen(command_for(step), "w");

	expect(stream && !pclose(stream));
}

static void by_exec(const char *step)
{
	expect(!execl(program, program, step, (char *)NULL));
}

static const struct {
	const char *name;
	void (*take)(const char *value);
} steps[] = {
	{ "hold", hold },	 { "free", release },
	{ "fork", split },	 { "end", end },
	{ "_exit", leave },	 { "raise", die },
	{ "user", become },	 { "chroot", confine },
	{ "daemon", detach },	 { "await", await },
	{ "close", close_all },	 { "title", set_title },
	{ "clearenv", clear },	 { "env", show_environment },
	{ "spawn", spawn },	 { "spawnp", spawnp },
	{ "system", by_system }, { "popen", by_popen },
	{ "exec", by_exec },
};

int main(int argc, char **argv)
{
	/* A title overwrites them. Not on the heap, so that it may stay empty. */
	static char copy[4096], *words[64];
	const size_t count = sizeof(steps) / sizeof(*steps);

	title = *argv;
	title_size = (size_t)(strchr(argv[argc - 1], '\0') + 1 - title);
	expect(title_size <= sizeof(copy) && argc < 64);
	program = memcpy(copy, title, title_size);
	for (int i = 1; i < argc; i++)
		words[i - 1] = copy + (argv[i] - title);
	for (next = words; *next;) {
		char *value = *next++;
		const char *name = strsep(&value, "=");
		size_t i = 0;

		while (i < count && strcmp(name, steps[i].name) != 0)
			i++;
		expect(i < count);
		steps[i].take(value ? value : "0");
	}
	return 0;
}

/* NOLINTEND(concurrency-mt-unsafe,clang-analyzer-unix.Malloc,cert-env33-c) */
