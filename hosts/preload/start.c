// SPDX-License-Identifier: MIT
/* A preload's life: its start, forks, and exit. */
#include "hosts/preload/internal.h"

#include <errno.h>
#include <heaptally/recording.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define WHY_SIZE 512
#define FIRST_INTERVAL_NS 1000000
/* More than any preload has. */
#define AMPLE_GAUGES 32
/* Any large odd number: the library mixes a seed. */
#define SEED_FACTOR UINT64_C(0x5851f42d4c957f2d)

struct htally *preload_tally, *preload_latest, *preload_finished;

/* Too large for the stack of whichever thread forks. */
static struct htally_opts opts;
static bool forked_in_handler; /* or it may have been */
static uint32_t forks;

void preload_warn(const char *fmt, ...)
{
	char line[2 * WHY_SIZE] = "heaptally: ";
	size_t len = strlen(line);
	va_list args;

	va_start(args, fmt);
	vsnprintf(line + len, sizeof(line) - len - 1, fmt, args);
	va_end(args);
	for (; line[len]; len++)
		if ((unsigned char)line[len] < ' ')
			line[len] = '?';
	line[len++] = '\n';
	while (write(STDERR_FILENO, line, len) < 0 && errno == EINTR)
		;
}

bool preload_wanted(void)
{
	return preload_launch.preload &&
	       (preload_launch.children ||
		(preload_launch.root && preload_is_self()));
}

static int explain(char *why, const char *what, int err)
{
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread. */
	snprintf(why, WHY_SIZE, "%s: %s", what, strerror(-err));
	return err;
}

/* A max-gauges that is set need only allow for rss, peak-rss and the host's. */
static void make_room_for_gauges(void)
{
	const uint32_t extra = LAUNCH_GAUGES - 2;

	if (opts.max_gauges && opts.max_gauges < AMPLE_GAUGES)
		opts.max_gauges += extra;
}

/* Whoever sets an interval, or reads a log, expects even periods. */
static void choose_first_interval(void)
{
	if (opts.first_interval_ns || opts.interval_ns || *opts.log_file)
		return;
	opts.first_interval_ns = FIRST_INTERVAL_NS;
	preload_memory_ration(true);
}

/* It is opened for each snapshot, and the program may change directory. */
static void make_log_absolute(void)
{
	char *path = opts.log_file;
	const size_t size = strlen(path) + 1;
	const size_t room = sizeof(opts.log_file) - size;
	size_t len = 0;

	if (!*path || *path == '/' || !strcmp(path, "-"))
		return;
	memmove(path + room, path, size);
	if (getcwd(path, room)) {
		len = strlen(path);
		path[len++] = '/';
	}
	memmove(path + len, path + room, size);
}

static int read_options(char *why)
{
	const char *const texts[] = {
		"record=auto,sample-bytes=on,mapped-lags=on,module-paths=on,"
		"record-grows=on,keep-descriptors=off",
		preload_host.defaults, preload_launch.options
	};
	int err = 0;

	opts.size = sizeof(opts);
	for (size_t i = 0; !err && i < sizeof(texts) / sizeof(*texts); i++)
		err = htally_opts_parse(&opts, texts[i], why, WHY_SIZE);
	make_room_for_gauges();
	choose_first_interval();
	make_log_absolute();
	return err;
}

static int record(bool forked, const struct htally_snapshot *parent, char *why)
{
	struct htally *tally, *const former = preload_latest;
	int err;

	preload_room_choose(&opts);
	err = preload_file_new(&opts, &tally, why, WHY_SIZE);
	if (preload_room_refused(err))
		return 0;
	if (err)
		return err;
	preload_tally = preload_latest = tally;
	preload_reserve();
	preload_names_start(tally);
	preload_account_start(tally, forked ? former : NULL);
	err = preload_memory_start(tally);
	if (!err)
		err = forked ? preload_host.rejoin(tally, &opts) :
			       preload_host.start(tally, &opts);
	/* A forked child may free what its parent allocated. */
	if (!err && parent)
		err = htally_inherit(tally, parent,
				     (uint32_t)preload_launch.recorder);
	if (err) {
		preload_tally = NULL;
		preload_latest = former;
		unlink(htally_recording_path(tally));
		htally_destroy(tally);
		snprintf(why, WHY_SIZE, "can't set the host up: %s",
			 err == -ENOSPC ?
				 htally_add_strerror(err) :
				 /* NOLINTNEXTLINE(concurrency-mt-unsafe) */
				 strerror(-err));
		return err;
	}
	preload_launch.recorder = getpid();
	if (!forked)
		htally_sample(tally, NULL);
	return 0;
}

static void warn_unrecorded(const char *why)
{
	preload_complain("%s (%d) goes on unrecorded: %s", preload_name(),
			 getpid(), why);
}

/* A handler runs with its signal blocked, unless it asked for SA_NODEFER. */
static bool may_be_in_handler(void)
{
	sigset_t blocked;

	sigemptyset(&blocked);
	return pthread_sigmask(SIG_BLOCK, NULL, &blocked) ||
	       !sigisemptyset(&blocked);
}

/*
 * A signal handler that forks may return into an allocation that is still using
 * @old, and a daemon's forks twice. So then it goes only later.
 */
static void retire(struct htally *old)
{
	static struct htally *parents, *grandparents;

	if (!forked_in_handler) {
		htally_destroy(old);
		return;
	}
	htally_destroy(grandparents);
	grandparents = parents;
	parents = old;
}

static void rejoin(void)
{
	struct htally *old = preload_latest;
	const size_t size = htally_snapshot_size(old);
	void *buf = mmap(NULL, size, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const struct htally_snapshot *parent = NULL;
	char why[WHY_SIZE];

	if (buf != MAP_FAILED)
		htally_snapshot_take(old, buf, size, &parent);
	if (record(true, parent, why))
		warn_unrecorded(why);
	if (buf != MAP_FAILED)
		munmap(buf, size);
	retire(old);
	/* Only now, or the old instance would count towards the RSS. */
	if (preload_tally)
		htally_sample(preload_tally, NULL);
}

static void before_fork(void)
{
	__atomic_add_fetch(&forks, 1, __ATOMIC_RELAXED);
}

/* With one seed, workers that do the same would all sample the same blocks. */
static void vary_seed(void)
{
	if (opts.seed)
		opts.seed = (opts.seed * SEED_FACTOR + forks) % INT64_MAX + 1;
}

/* Registered after the library's own handler, so it runs after that. */
static void in_child(void)
{
	struct htally *old = preload_tally;
	const int saved = errno;

	preload_environment_forked();
	if (!old) {
		preload_room_forked();
		return;
	}
	preload_tally = NULL;
	preload_locals_leave();
	htally_set_sample_bytes(old, HTALLY_STREAM_ALL, HTALLY_OFF);
	htally_set_interval(old, HTALLY_OFF);
	if (preload_host.leave)
		preload_host.leave();
	if (preload_launch.children && preload_host.rejoin) {
		vary_seed();
		forked_in_handler = may_be_in_handler();
		if (preload_may_start())
			preload_call_aside(rejoin);
		else
			preload_complain("a child of %s " LAUNCH_FILTERED
					 ", so it goes unrecorded",
					 preload_name());
	}
	errno = saved;
}

static int start(char *why)
{
	int err = preload_environment_read();

	if (err)
		return explain(why, "can't read the environment", err);
	if (!preload_wanted() ||
	    (preload_host.applies && !preload_host.applies()))
		return 0;
	if (preload_host.refuses && preload_host.refuses(why, WHY_SIZE))
		return -ENOTSUP;
	err = read_options(why);
	if (!err)
		err = record(false, NULL, why);
	if (err)
		return err;
	preload_locals_start();
	pthread_atfork(before_fork, NULL, in_child);
	return 0;
}

void preload_start(void)
{
	static bool started;
	const int saved = errno;
	char why[WHY_SIZE];

	if (started)
		return;
	started = true;
	preload_bind();
	preload_stacks_start();
	if (start(why)) {
		/* Before the command has done anything, it is best not run. */
		if (preload_launch.root == getpid() &&
		    !preload_launch.recorder) {
			preload_warn("%s", why);
			_exit(LAUNCH_FAILED);
		}
		warn_unrecorded(why);
	}
	errno = saved;
}

int preload_start_late(const char *options)
{
	char why[WHY_SIZE];
	int err;

	/* An attempt that failed may have left its options. */
	memset(&opts, 0, sizeof(opts));
	preload_launch.options = options;
	preload_launch.record = "";
	err = read_options(why);
	opts.pins = HTALLY_OFF;
	opts.max_mappings = HTALLY_OFF;
	if (!err)
		err = record(false, NULL, why);
	preload_launch.options = "";
	if (err)
		preload_warn("%s", why);
	else
		pthread_atfork(NULL, NULL, in_child);
	return err;
}

/* Not in preload_start(), which may run inside the malloc() of setenv(). */
static void __attribute__((constructor)) at_start(void)
{
	preload_start();
	if (preload_launch.preload && !preload_launch.children)
		preload_environment_restore();
}

/* The instance stays: other threads and later destructors still count. */
static void __attribute__((destructor)) at_exit(void)
{
	if (!preload_tally || preload_launch.recorder != getpid())
		return;
	if (preload_host.stop)
		preload_host.stop(preload_tally);
	preload_memory_end();
	htally_sample(preload_tally, NULL);
	preload_memory_account(false);
}

/* The exit is noted at once, or `heaptally run` would go on reading the gauges. */
void preload_finish(void)
{
	if (!preload_tally)
		return;
	at_exit();
	htally_note_deed(preload_tally, HTALLY_DEED_EXIT, 0);
	preload_finished = preload_tally;
	__atomic_store_n(&preload_tally, NULL, __ATOMIC_RELAXED);
}
