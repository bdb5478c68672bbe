// SPDX-License-Identifier: MIT
/*
 * pinner MODE: a malloc heap whose keys pin every other page of what its rows
 * took. It prints the pages and the objects of those keys, and their waste.
 *
 * exit: no more. reserve: also has memory that it never writes to.
 * idle: then waits; at SIGUSR1 it gives its empty pages back, past malloc.
 * dense: has no keys. hot: has only objects in a window that is reused a lot.
 */
#include <malloc.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/mman.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define ROWS 1500000
#define ROW_SIZE 48
#define ROW_STRIDE 64
#define BUFFER_SIZE (16 << 20)
#define LIFETIME_S 300

static char *rows[ROWS], *keys[ROWS / 128 + 1];
static size_t key_count;
static void *volatile kept;

static NOINLINE void *xmalloc(size_t size)
{
	void *object = malloc(size);

	if (!object)
		abort();
	return memset(object, 1, size);
}

static NOINLINE void remember_key(void)
{
	keys[key_count++] = xmalloc(ROW_SIZE);
}

/* They differ in more than name, or the compiler might merge them. */
static NOINLINE void on_login(void)
{
	remember_key();
	kept = keys;
}

static NOINLINE void on_query(void)
{
	remember_key();
	kept = rows;
}

/* A quarter of its pages is the allocator's headers. */
static NOINLINE void load_table(void)
{
	for (size_t i = 0; i < 800000; i++)
		kept = xmalloc(24);
}

static NOINLINE void load_buffer(void)
{
	kept = xmalloc(BUFFER_SIZE);
}

static NOINLINE void parse_rows(uintptr_t page)
{
	const size_t every = 2 * page / ROW_STRIDE;

	for (size_t i = 0; i < ROWS; i++) {
		rows[i] = xmalloc(ROW_SIZE);
		if (i % every)
			continue;
		if (i < ROWS / 4)
			on_query();
		else
			on_login();
	}
	for (size_t i = 0; i < ROWS; i++)
		free(rows[i]);
}

static void print_truth(uintptr_t page)
{
	uintptr_t last = 0, pages = 0, live = 0;

	for (size_t i = 0; i < key_count; i++) {
		const size_t size = malloc_usable_size(keys[i]);
		const uintptr_t first = (uintptr_t)keys[i] / page;
		const uintptr_t end = ((uintptr_t)keys[i] + size - 1) / page;

		pages += end - first + (first != last);
		live += size;
		last = end;
	}
	printf("%ju %zu %ju\n", (uintmax_t)pages, key_count,
	       (uintmax_t)(pages * page - live));
	fflush(stdout);
}

/* This wipes the allocator's lists, so it must not be called again. */
static _Noreturn void idle(uintptr_t page, const sigset_t *wake)
{
	int signal;

	alarm(LIFETIME_S);
	sigwait(wake, &signal);
	for (size_t i = 1; i < key_count; i++) {
		const uintptr_t from =
			((uintptr_t)keys[i - 1] + ROW_STRIDE + page - 1) &
			-page;
		const uintptr_t to = (uintptr_t)keys[i] & -page;

		if (to == from + page)
			syscall(SYS_madvise, from, page, MADV_DONTNEED);
	}
	if (write(STDOUT_FILENO, "returned\n", 9) < 0)
		_exit(1);
	for (;;)
		pause();
}

static NOINLINE void churn(void)
{
	for (size_t i = 0; i < 1000000; i++)
		free(xmalloc(2000));
	kept = xmalloc(2000);
}

int main(int argc, char **argv)
{
	const uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
	const char *mode = argc > 1 ? argv[1] : "";
	sigset_t wake;

	sigemptyset(&wake);
	sigaddset(&wake, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &wake, NULL);
	if (!strcmp(mode, "hot")) {
		churn();
		return 0;
	}
	load_table();
	load_buffer();
	if (!strcmp(mode, "reserve"))
		kept = malloc((size_t)16 * BUFFER_SIZE);
	if (strcmp(mode, "dense") != 0)
		parse_rows(page);
	print_truth(page);
	if (!strcmp(mode, "idle"))
		idle(page, &wake);
	return 0;
}
