// SPDX-License-Identifier: MIT
/* The supervisor's side of a round: it draws a host, reads it, and ends it. */
#include "stress/torture/torture.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROUND_NS (300 * MS)
#define HANG_NS (60000 * MS)

struct round *this_round;
__thread struct actor *self;

static pid_t host; /* 0 once it is reaped */
static int host_status;

/* Some rounds are calm, since delays also make calls rarer. */
static void draw_delays(void)
{
	const uint64_t calm = one_in(3) ? 8 : 0;

	for (uint32_t point = 0; point < HTALLY_DELAY_POINTS; point++) {
		const bool in_each_allocation = point == HTALLY_DELAY_LIVE ||
						point == HTALLY_DELAY_PEAK ||
						point == HTALLY_DELAY_SPARE ||
						point == HTALLY_DELAY_CALLBACK;

		this_round->delay_bits[point] =
			calm + below(5) + (in_each_allocation ? 4 : 0);
	}
	/* About one in each pass over the ring: more, and all of it is too new. */
	this_round->delay_bits[HTALLY_DELAY_SLOT_READ] = 3 + below(2);
}

static void draw_host(const char *path, const char *options)
{
	/* Either table may fill first, and send new sites to the spares; or labels' room. */
	static const char *const tables[] = {
		"", "", "max-sites=40,", "stack-space=16K,",
		"max-labels=3,string-space=64K,"
	};
	struct round *round = this_round;
	const char *tight = tables[below(ARRAY_SIZE(tables))];
	const char *budget = one_in(4) ? "10%" : "off";
	const char *rseq = one_in(4) ? "off" : "on";
	/* Then one CPU counts by rseq while the others add atomically. */
	const char *cpus = one_in(2) ? "max-cpus=1," : "";
	const uint64_t history = 1 + below(6);
	const uint64_t events = 4 << below(5);
	const uint64_t census = 1 + below(16);

	round->seed = rng_next(&self->rng);
	round->sample_all = one_in(2);
	round->turns = one_in(2);
	round->rcu = !one_in(6);
	if (!one_in(4)) {
		snprintf(round->path, sizeof(round->path), "%s", path);
		round->kill = one_in(4);
	}
	draw_delays();
	snprintf(
		round->options, sizeof(round->options),
		"interval=100us,max-purposes=%d,max-spaces=1,max-sources=1,"
		"max-gauges=1,max-locals=4,timeline=4,stack-space=1M,max-sites=1000,"
		"max-live=16384,stack-depth=128,outline-bytes=4K,"
		"pins=all,pin-space=128K,max-mappings=16384,%s%s"
		"history=%" PRIu64 ",events=%" PRIu64 ",census=%" PRIu64
		",seed=%" PRIu64 ",sample-bytes=%s,budget=%s,rseq=%s,rcu=%s,%s",
		COUNTERS, tight, cpus, history, events, census,
		1 + round->seed % INT32_MAX, round->sample_all ? "all" : "2K",
		budget, rseq, round->rcu ? "auto" : "off", options);
}

static void start_host(void)
{
	const pid_t supervisor = getpid();

	fflush(stdout);
	host = fork();
	expect(host >= 0, "can't fork a host");
	if (host) {
		host = MAX_OF(host, 0);
		return;
	}
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* By exit(), for the sanitizers' last checks. */
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): its threads are joined */
	exit(getppid() == supervisor ? host_run() : 1);
}

static bool host_lives(void)
{
	if (host && waitpid(host, &host_status, WNOHANG) == host)
		host = 0;
	return host;
}

static bool going_well(void)
{
	return !load_acquire(&this_round->explained) && host_lives();
}

static void kill_host(void)
{
	if (!host)
		return;
	kill(host, SIGKILL);
	waitpid(host, NULL, 0);
	host = 0;
}

/* Until *@flag is set or, if that is NULL, the host ends. */
static void await(const bool *flag)
{
	const uint64_t deadline = now_ns() + HANG_NS;

	while (going_well() && !(flag && load_acquire(flag))) {
		if (now_ns() > deadline) {
			fail("the host hung");
			return;
		}
		nap_us(1000);
	}
}

static void watch_host(void)
{
	const uint64_t deadline = now_ns() + ROUND_NS;

	while (going_well() && now_ns() < deadline) {
		if (!*this_round->path)
			nap_us(5000);
		else if (one_in(32))
			outside_request();
		else if (one_in(8))
			outside_read(false);
		else
			outside_read_history();
	}
}

static void end_host(void)
{
	if (this_round->kill && going_well()) {
		kill_host();
		did(DEED_KILL);
		outside_read(false);
		return;
	}
	store_relaxed(&this_round->stopping, true);
	await(NULL);
	expect(!host_status, "the host %s %d",
	       WIFSIGNALED(host_status) ? "died of signal" : "exited with",
	       WIFSIGNALED(host_status) ? WTERMSIG(host_status) :
					  WEXITSTATUS(host_status));
	kill_host();
	if (*this_round->path && !load_relaxed(&this_round->failed))
		outside_read(true);
}

void round_run(uint64_t seed, uint64_t number, const char *path,
	       const char *options)
{
	static struct actor supervisor;

	self = &supervisor;
	self->rng.state = seed;
	self->rng.state = rng_next(&self->rng) ^ number;
	host_status = 0;
	draw_host(path, options);
	start_host();
	await(&this_round->running);
	watch_host();
	end_host();
}
