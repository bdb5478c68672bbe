// SPDX-License-Identifier: MIT
/* The archive in a plug-in leaves nothing behind that dangles. */
#include <dlfcn.h>
#include <heaptally/heaptally.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "tests/lib/child.h"
#include "tests/lib/mallocs.h"
#include "tests/lib/threads.h"
#include "tests/sampler/instance/plugin.h"

/* musl never unloads a library. */
#ifdef __GLIBC__
#define ALL_STAY false
#else
#define ALL_STAY true
#endif

static char path[PATH_MAX];

struct run {
	const struct plugin *plugin;
	void *library;
	unsigned long mallocs;
	int64_t seen;
	uint64_t has_read;
	uint64_t unloaded;
};

static void on_signal(int number)
{
	(void)number;
}

static void *count_twice(void *arg)
{
	struct run *run = arg;
	const unsigned long before = mallocs;

	run->plugin->count();
	run->plugin->count();
	run->mallocs = mallocs - before;
	run->seen = run->plugin->read();
	shared_set(&run->has_read, 1);
	shared_await(&run->unloaded, 1);
	raise(SIGUSR1);
	return NULL;
}

static int nothing(void *arg)
{
	return arg != NULL;
}

static void load_and_unload(const char *options, bool stays)
{
	struct run run = { .library = dlopen(path, RTLD_LAZY) };
	pthread_t thread;

	if (!tap_ok(run.library, "%s: the plug-in loads", options))
		tap_bail("%s", dlerror());
	run.plugin = dlsym(run.library, "plugin");
	tap_require(run.plugin && !run.plugin->start(options));
	thread = thread_start(count_twice, &run);
	shared_await(&run.has_read, 1);
	tap_eq(run.seen, 1, "a new thread counts, samples and reads");
	mallocs_check_none(run.mallocs, "the first two with no malloc");

	run.plugin->count();
	run.plugin->stop();
	tap_require(!dlclose(run.library));
	raise(SIGUSR1);
	shared_set(&run.unloaded, 1);
	thread_join(thread);
	tap_eq(!!dlopen(path, RTLD_LAZY | RTLD_NOLOAD), stays,
	       "once it is closed, its threads take signals and exit");
	tap_eq(child_run(nothing, NULL), 0, "no fork handler is left");
}

/* Each copy of the archive has its own state, but they share liburcu's. */
static void *read_through_both(void *arg)
{
	struct run *run = arg;
	struct htally *own;

	tap_require(!htally_new(NULL, &own));
	run->plugin->count();
	run->plugin->count();
	/* Whichever reads first registers the thread. */
	if (run->has_read)
		run->plugin->read();
	tap_require(!htally_read_begin(own));
	run->seen = run->plugin->read();
	htally_read_end(own);
	htally_destroy(own);
	return NULL;
}

static void two_copies(bool plugin_first)
{
	struct run run = { .library = dlopen(path, RTLD_LAZY),
			   .has_read = plugin_first };

	tap_require(run.library);
	run.plugin = dlsym(run.library, "plugin");
	tap_require(run.plugin && !run.plugin->start("rcu=auto"));
	thread_join(thread_start(read_through_both, &run));
	tap_eq(run.seen, 1, "a thread reads through two copies, the %s first",
	       plugin_first ? "plug-in's" : "program's");
	run.plugin->stop();
}

int main(int argc, char **argv)
{
	const char *slash = strrchr(argv[0], '/');

	tap_require(argc == 1 && slash);
	snprintf(path, sizeof(path), "%.*s/plugin.so", (int)(slash - argv[0]),
		 argv[0]);
	signal(SIGUSR1, on_signal);
	load_and_unload("rseq=1,rcu=off", ALL_STAY);
	load_and_unload("rseq=0,rcu=off", ALL_STAY);
	/* A reader that it registered needs its code when the thread exits. */
	load_and_unload("rcu=auto", true);
	two_copies(false);
	two_copies(true);
	return tap_done();
}
