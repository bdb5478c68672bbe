// SPDX-License-Identifier: MIT
/* One round's host: the workers, and the main thread that harries them. */
#include "stress/torture/torture.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define SIGNAL_ACT SIGUSR1
#define SIGNAL_STOP SIGUSR2
#define LIFE_MAX 4000 /* acts */
/* ThreadSanitizer holds a signal back from a thread that waits for a mutex. */
#define STOP_NS (50 * MS)

struct act {
	void (*fn)(void);
	uint32_t weight;
	bool wait_free;
};

static const struct act acts[] = {
	{ act_count, 1000, true },   { act_pulse, 200, true },
	{ act_local, 100, false },   { act_live, 200, true },
	{ act_burst, 40, true },     { act_poll, 800, true },
	{ act_take, 30, true },	     { act_shared_object, 500, true },
	{ act_failure, 30, true },   { act_event, 200, true },
	{ act_name, 100, false },    { act_own_object, 1000, false },
	{ act_read, 150, false },    { act_collect, 30, false },
	{ act_turn, 100, false },    { act_callbacks, 30, false },
	{ act_register, 10, false }, { act_alloc_callback, 10, false },
	{ act_capture, 2, false },   { act_guest, 1, false },
	{ act_fork, 2, false },	     { act_limit_set, 50, true },
	{ act_limits, 20, false },   { act_pin, 200, true },
	{ act_map, 200, true },
};

struct seat {
	struct actor actor;
	pthread_t thread;
	bool finished;
	uint64_t stopped_in; /* the number of a pause */
};

struct htally *tally;
static struct seat seats[WORKERS];
static uint32_t total_weight;
static uint64_t pause_now; /* 0 while the world runs */
static cpu_set_t all_cpus;
static pid_t host_pid;

static void act(void)
{
	const struct act *pick;

	do {
		uint64_t left = below(total_weight);

		for (pick = acts; left >= pick->weight; pick++)
			left -= pick->weight;
	} while (self->in_handler && !pick->wait_free);
	pick->fn();
}

static void act_wait_free(uint64_t times)
{
	self->in_handler++;
	while (times--)
		act();
	self->in_handler--;
}

/* Unlike the kernel, ThreadSanitizer lets a child inherit a pending signal. */
static bool misdelivered(void)
{
	return getpid() != host_pid;
}

static void on_act(int number)
{
	const int saved = errno;

	(void)number;
	if (misdelivered())
		return;
	act_wait_free(1 + below(4));
	did(DEED_SIGNAL);
	errno = saved;
}

static void on_stop(int number)
{
	const int saved = errno;
	uint64_t pause;

	(void)number;
	if (misdelivered())
		return;
	while ((pause = load_relaxed(&pause_now))) {
		store_relaxed(&seats[self->seat].stopped_in, pause);
		nap_us(50);
	}
	errno = saved;
}

static void mask_signals(int how)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGNAL_ACT);
	sigaddset(&set, SIGNAL_STOP);
	pthread_sigmask(how, &set, NULL);
}

static void *work(void *arg)
{
	struct seat *seat = arg;

	self = &seat->actor;
	heap_enter();
	if (this_round->turns)
		htally_census_join(&self->walker, tally);
	mask_signals(SIG_UNBLOCK);
	for (uint64_t left = below(LIFE_MAX);
	     left && !load_relaxed(&this_round->stopping); left--)
		act();
	if (this_round->turns)
		htally_census_leave(&self->walker);
	/* The library must end this section as the thread exits. */
	if (this_round->rcu && one_in(4))
		must(htally_read_begin(tally));
	htally_local_release(&self->local);
	mask_signals(SIG_BLOCK);
	store_relaxed(&seat->finished, true);
	return NULL;
}

static void start_worker(struct seat *seat)
{
	store_relaxed(&seat->finished, false);
	if (pthread_create(&seat->thread, NULL, work, seat)) {
		fail("can't start a thread");
		_exit(1);
	}
	did(DEED_THREAD);
}

static void migrate(const struct seat *seat)
{
	uint64_t skip = below(CPU_COUNT(&all_cpus));
	cpu_set_t one;
	int cpu = 0;

	while (!CPU_ISSET(cpu, &all_cpus) || skip--)
		cpu++;
	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	if (!pthread_setaffinity_np(seat->thread, sizeof(one),
				    one_in(3) ? &all_cpus : &one))
		did(DEED_MIGRATION);
}

static bool all_stopped(uint64_t pause)
{
	for (uint32_t i = 0; i < WORKERS; i++)
		if (load_relaxed(&seats[i].stopped_in) != pause &&
		    !load_relaxed(&seats[i].finished))
			return false;
	return true;
}

/* A call that waited for a stopped thread would hang the round here. */
static void stop_the_world(void)
{
	static uint64_t pauses;
	const uint64_t deadline = now_ns() + STOP_NS;

	store_seq(&pause_now, ++pauses);
	for (uint32_t i = 0; i < WORKERS; i++)
		pthread_kill(seats[i].thread, SIGNAL_STOP);
	while (!all_stopped(pauses) && now_ns() < deadline)
		nap_us(50);
	if (all_stopped(pauses))
		did(DEED_STOP);
	act_take();
	act_wait_free(below(40));
	store_seq(&pause_now, 0);
}

static void harry(void)
{
	struct seat *seat = &seats[below(WORKERS)];

	if (load_relaxed(&seat->finished)) {
		pthread_join(seat->thread, NULL);
		start_worker(seat);
	} else if (one_in(64)) {
		stop_the_world();
	} else if (one_in(16)) {
		migrate(seat);
	} else {
		pthread_kill(seat->thread, SIGNAL_ACT);
	}
	nap_us(below(100));
}

static void handle(int number, void (*fn)(int))
{
	/* Without SA_RESTART, so that the library meets EINTR. */
	const struct sigaction action = { .sa_handler = fn };

	must(sigaction(number, &action, NULL));
}

static bool set_up(void)
{
	struct htally_opts opts = HTALLY_OPTS_INIT;
	char err[200];

	memcpy(opts.record, this_round->path, sizeof(opts.record));
	if (htally_opts_parse(&opts, this_round->options, err, sizeof(err)) ||
	    htally_new_explain(&opts, &tally, err, sizeof(err))) {
		fail("%s", err);
		return false;
	}
	this_round->rseq = htally_uses_rseq(tally);
	counting_start();
	collector_start();
	sampling_start();
	limits_start();
	heap_start();
	heap_enter();
	must(WITH_CENSUS && htally_census_enable(tally));
	must(sched_getaffinity(0, sizeof(all_cpus), &all_cpus));
	for (size_t i = 0; i < ARRAY_SIZE(acts); i++)
		total_weight += acts[i].weight;
	mask_signals(SIG_BLOCK);
	handle(SIGNAL_ACT, on_act);
	handle(SIGNAL_STOP, on_stop);
	return !load_relaxed(&this_round->failed);
}

/* With every reader gone, no slot may stay pinned. */
static void check_ring_is_free(void)
{
	const struct htally_snapshot *snap;

	must(!htally_sample(tally, self));
	must(htally_read_begin(tally));
	snap = htally_read_latest(tally);
	expect(snap && htally_snapshot_stat(snap, HTALLY_STAT_SAMPLE) ==
			       load_relaxed(&this_round->samples),
	       "a sample was dropped with no reader left");
	htally_read_end(tally);
}

int host_run(void)
{
	struct rng seeds = { this_round->seed };

	host_pid = getpid();
	self->seat = WORKERS;
	self->rng.state = rng_next(&seeds);
	if (!set_up())
		return 1;
	for (uint32_t i = 0; i < WORKERS; i++) {
		seats[i].actor.seat = i;
		seats[i].actor.rng.state = rng_next(&seeds);
		start_worker(&seats[i]);
	}
	store_release(&this_round->running, true);
	while (!load_relaxed(&this_round->stopping))
		harry();
	for (uint32_t i = 0; i < WORKERS; i++)
		pthread_join(seats[i].thread, NULL);
	check_ring_is_free();
	check_settled();
	htally_destroy(tally);
	return 0;
}
