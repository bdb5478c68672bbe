// SPDX-License-Identifier: MIT
/* Families of processes whose memory is known. The argument names one. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define BLOCK 4096
#define MIB 1024
#define WORKERS 4

struct block {
	struct block *next;
};

#define HOLDER(name)                                                           \
	static __attribute__((noinline)) struct block *name(int kib)           \
	{                                                                      \
		static volatile int calls; /* keeps the functions apart */     \
		struct block *list = NULL;                                     \
                                                                               \
		for (int i = 0; i < kib / 4; i++, calls++) {                   \
			struct block *block = malloc(BLOCK - 8);               \
                                                                               \
			if (!block)                                            \
				abort();                                       \
			block->next = list;                                    \
			list = block;                                          \
		}                                                              \
		return list;                                                   \
	}

HOLDER(load_config)
HOLDER(serve_client)
HOLDER(hungry_query)

static struct block *volatile config, *volatile kept;
static int ready[2], leave[2];

static void release(struct block *list)
{
	while (list) {
		struct block *next = list->next;

		free(list);
		list = next;
	}
}

static void await(int fd)
{
	char byte;

	if (read(fd, &byte, 1) < 0)
		abort();
}

/* One block, which it frees on its way out. */
static void hold(void)
{
	kept = calloc(16, 1 << 20);
}

/* It does @work, says so, and idles until the parent lets all go. */
static pid_t worker(void (*work)(void))
{
	const pid_t pid = fork();

	if (pid) {
		await(ready[0]);
		return pid;
	}
	close(leave[1]);
	work();
	if (write(ready[1], "", 1) != 1)
		abort();
	await(leave[0]);
	if (work == hold)
		free(kept);
	exit(0); /* NOLINT(concurrency-mt-unsafe): there is one thread. */
}

static void serve(void)
{
	kept = serve_client(8 * MIB);
}

static void nibble(void)
{
	kept = serve_client(128);
}

static void hunger(void)
{
	printf("%d\n", getpid());
	fflush(stdout);
	kept = hungry_query(48 * MIB);
}

static void spike(void)
{
	release(hungry_query(48 * MIB));
}

static void replace(void)
{
	release(config);
	kept = serve_client(32 * MIB);
}

static void finish(void)
{
	close(leave[1]);
	while (wait(NULL) > 0)
		;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	pid_t pids[WORKERS] = { 0 };

	if (pipe(ready) || pipe(leave))
		return 1;
	config = load_config(64 * MIB);
	if (!strcmp(mode, "daemon") && fork())
		return 0;
	for (int i = 0; !strcmp(mode, "crowd") && i < 64; i++)
		worker(nibble);
	for (int i = 0; strcmp(mode, "crowd") != 0 && i < WORKERS; i++) {
		if (!strcmp(mode, "spikes") || !strcmp(mode, "pool"))
			pids[i] = worker(spike);
		else if (!strcmp(mode, "blocks"))
			pids[i] = worker(hold);
		else if (!strcmp(mode, "hungry") && i == 2)
			pids[i] = worker(hunger);
		else if (!strcmp(mode, "replace") && i == 2)
			pids[i] = worker(replace);
		else
			pids[i] = worker(serve);
	}
	for (int i = 0; !strcmp(mode, "killed") && i < WORKERS; i++)
		kill(pids[i], SIGKILL);
	for (int i = 0; !strcmp(mode, "pool") && i < WORKERS; i++)
		kill(pids[i], SIGTERM);
	if (!strcmp(mode, "idle") && write(STDOUT_FILENO, "ready\n", 6) > 0)
		await(STDIN_FILENO);
	finish();
	if (!strcmp(mode, "tidy"))
		release(config);
	if (!strcmp(mode, "daemon"))
		puts("done");
	return 0;
}
