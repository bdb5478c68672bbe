// SPDX-License-Identifier: MIT
/*
 * A host that obeys lines on standard input, and answers each with its pid:
 *   new OPTIONS | count PURPOSE UNITS | map UNITS | gauge NAME VALUE | sample
 *   many COUNT | close-files | fork-raw | exit | space NAME UNIT | time SECONDS
 *   gc-start REASON PAGES | gc-end PAGES | hold left|right BYTES | drop INDEX
 *   reset-peaks
 * Options that start with '+' give it a clock that only "time" moves.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include <heaptally/heaptally.h>

static struct htally *tally;
static struct htally_space *space;
static struct htally_thread thread;
static uint64_t now_ns;
static char objects[64];
static size_t held;

static void check(int ret, const char *what)
{
	if (!ret)
		return;
	fprintf(stderr, "puppet: %s: error %d\n", what, ret);
	_exit(1);
}

static uint64_t read_clock(void *arg)
{
	(void)arg;
	return now_ns;
}

static void start(const char *options)
{
	struct htally_opts opts = HTALLY_OPTS_INIT;

	if (*options == '+') {
		opts.clock = read_clock;
		options++;
	}
	check(htally_opts_parse(&opts, options, NULL, 0), options);
	check(htally_new(&opts, &tally), "new");
	check(htally_space_add(tally, "heap", 4096, &space), "space");
	check(htally_thread_init(&thread, tally), "thread");
}

static __attribute__((noinline)) void allocate(size_t size)
{
	const struct htally_allocation allocation = {
		.address = &objects[held++],
		.size = size,
		.caller = __builtin_return_address(0),
	};

	if (htally_alloc_due(&thread, size))
		htally_alloc_sample(&thread, &allocation);
}

/* The counts keep these from being merged, and from ending in a jump. */
static volatile int lefts, rights;

static __attribute__((noinline)) void hold_left(size_t size)
{
	allocate(size);
	lefts++;
}

static __attribute__((noinline)) void hold_right(size_t size)
{
	allocate(size);
	rights++;
}

static void collect(const char *reason, long long pages)
{
	htally_gc_request(tally, space, reason, pages, 1024);
	now_ns += 2000000;
	htally_gc_start(tally, NULL, pages, 1024);
	now_ns += 30000000;
}

static void count(const char *name, long long units)
{
	static struct {
		char name[128];
		const struct htally_space *space;
		struct htally_purpose *purpose;
	} known[4096];
	size_t i = 0;

	while (known[i].space &&
	       (known[i].space != space || strcmp(known[i].name, name) != 0))
		i++;
	if (!known[i].space) {
		snprintf(known[i].name, sizeof(known[i].name), "%s", name);
		known[i].space = space;
		check(htally_purpose_add(space, name, &known[i].purpose), name);
	}
	if (units < 0)
		htally_count_free(known[i].purpose, -units);
	else
		htally_count_alloc(known[i].purpose, units);
}

static void count_many(long long purposes)
{
	char name[128];

	while (purposes--) {
		snprintf(name, sizeof(name), "purpose-%lld", purposes);
		count(name, 1);
	}
}

static void set_gauge(const char *name, long long value)
{
	struct htally_gauge *gauge;

	check(htally_gauge_add(tally, name, &gauge), name);
	htally_gauge_set(gauge, value);
}

/* The child skips the fork handlers, so it keeps our mapping and our lock. */
static long fork_raw(void)
{
	const long child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

	if (child)
		return child;
	nanosleep(&(struct timespec){ 300, 0 }, NULL);
	_exit(0);
}

static long obey(const char *verb, char *rest)
{
	char *last = strrchr(rest, ' ');
	const long long number = strtoll(last ? last : rest, NULL, 10);

	if (!strcmp(verb, "new")) {
		start(rest);
		return getpid();
	}
	if (last)
		*last = '\0';
	if (!strcmp(verb, "count"))
		count(rest, number);
	else if (!strcmp(verb, "many"))
		count_many(number);
	else if (!strcmp(verb, "map"))
		htally_count_map(space, number);
	else if (!strcmp(verb, "gauge"))
		set_gauge(rest, number);
	else if (!strcmp(verb, "sample"))
		htally_sample(tally, NULL);
	else if (!strcmp(verb, "space"))
		check(htally_space_add(tally, rest, number, &space), rest);
	else if (!strcmp(verb, "reset-peaks"))
		htally_reset_peaks(tally);
	else if (!strcmp(verb, "time"))
		now_ns = number * 1000000000;
	else if (!strcmp(verb, "gc-start"))
		collect(rest, number);
	else if (!strcmp(verb, "gc-end"))
		htally_gc_end(tally, NULL, number, 1024);
	else if (!strcmp(verb, "hold"))
		(strcmp(rest, "left") ? hold_right : hold_left)(number);
	else if (!strcmp(verb, "drop"))
		htally_free_note(tally, &objects[number]);
	else if (!strcmp(verb, "fork-raw"))
		return fork_raw();
	else if (!strcmp(verb, "close-files"))
		for (int fd = 3; fd < 4096; fd++)
			close(fd);
	else
		check(-1, verb);
	return getpid();
}

int main(void)
{
	char line[8192];

	while (fgets(line, sizeof(line), stdin) &&
	       strcmp(line, "exit\n") != 0) {
		char *rest = line + strcspn(line, " \n");

		*rest++ = '\0';
		rest[strcspn(rest, "\n")] = '\0';
		printf("%ld\n", obey(line, rest));
		fflush(stdout);
	}
	return 0;
}
