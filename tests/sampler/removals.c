// SPDX-License-Identifier: MIT
/* Callbacks of either kind, and of several instances, remove each other. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "tests/lib/fixture.h"
#include "tests/lib/threads.h"

#define PLAYERS_MAX 3

enum kind {
	SAMPLE = 's',
	COLLECT = 'c',
	ALLOC = 'a',
};

/* A thread that runs one callback, in which it removes another. */
struct player {
	struct htally *tally;
	enum kind kind;
	void *handle;
	struct player *victim;
	uint64_t inside;
	int result;
	bool victim_was_inside; /* when the removal returned */
};

static struct player players[PLAYERS_MAX], bystanders[PLAYERS_MAX];
static uint64_t arrived, count;

static int remove_callback(const struct player *player)
{
	if (player->kind == ALLOC)
		return htally_alloc_callback_remove(player->handle);
	htally_callback_remove(player->handle);
	return 0;
}

static void act(struct player *player)
{
	if (!player->victim)
		return;
	shared_set(&player->inside, 1);
	shared_add(&arrived, 1);
	shared_await(&arrived, count);
	player->result = remove_callback(player->victim);
	player->victim_was_inside = shared_get(&player->victim->inside);
	shared_set(&player->inside, 0);
}

static void on_sample(const struct htally_snapshot *snap, void *ctx, void *arg)
{
	(void)snap;
	(void)ctx;
	act(arg);
}

static void on_collect(void *ctx, void *arg)
{
	(void)ctx;
	act(arg);
}

static void on_alloc(const struct htally_sampled_alloc *sample, void *arg)
{
	(void)sample;
	act(arg);
}

static void enlist(struct player *player, struct htally *tally, enum kind kind)
{
	struct htally_alloc_callback *alloc = NULL;
	struct htally_callback *other = NULL;

	*player = (struct player){ .tally = tally, .kind = kind };
	if (kind == ALLOC)
		tap_require(!htally_alloc_callback_add(
			tally, HTALLY_STREAM_ALL, on_alloc, player, &alloc));
	else if (kind == SAMPLE)
		tap_require(!htally_callback_add(tally, 0, on_sample, player,
						 &other));
	else
		tap_require(
			!htally_collect_add(tally, on_collect, player, &other));
	player->handle = alloc ? (void *)alloc : (void *)other;
}

static void *play(void *arg)
{
	struct player *player = arg;
	struct htally_thread thread;

	htally_thread_init_bare(&thread, player->tally);
	if (player->kind == ALLOC)
		htally_alloc_note(&thread, NULL, 64, NULL, 0);
	else
		htally_sample(player->tally, NULL);
	return NULL;
}

/*
 * Each player removes the next one's callback. With @aside, the last removes
 * only a neighbour of the first's. Returns what came of each removal: '.' if
 * the callback had ended, 'E' for -EDEADLK, and '!' if it was still running.
 */
static const char *circle(const char *kinds, bool shared, bool aside)
{
	static char outcomes[PLAYERS_MAX + 1];
	pthread_t threads[PLAYERS_MAX] = { 0 };

	count = strlen(kinds);
	arrived = 0;
	for (size_t i = 0; i < count; i++) {
		struct htally *tally =
			shared && i ?
				players[0].tally :
				fixture_new(NULL,
					    "sample-bytes=all,unwind=off");

		enlist(&players[i], tally, kinds[i]);
		enlist(&bystanders[i], tally, kinds[i]);
		players[i].victim = &players[(i + 1) % count];
	}
	if (aside)
		players[count - 1].victim = &bystanders[0];
	for (size_t i = 0; i < count; i++)
		threads[i] = thread_start(play, &players[i]);
	for (size_t i = 0; i < count; i++)
		thread_join(threads[i]);
	memset(outcomes, 0, sizeof(outcomes));
	for (size_t i = 0; i < count; i++) {
		outcomes[i] = players[i].result == -EDEADLK ? 'E' :
			      players[i].victim_was_inside  ? '!' :
							      '.';
		/* A refused handle is still good. */
		if (players[i].result)
			tap_require(!remove_callback(players[i].victim));
	}
	for (size_t i = 0; i < (shared ? 1 : count); i++)
		htally_destroy(players[i].tally);
	return outcomes;
}

/* Who wins differs from round to round. @wanted lists the right outcomes. */
static void check(const char *kinds, bool shared, bool aside,
		  const char *wanted, const char *name)
{
	const char *got = "";
	bool right = true;

	for (int round = 0; right && round < SCALED(100); round++) {
		got = circle(kinds, shared, aside);
		right = strstr(wanted, got);
	}
	if (!tap_ok(right, "%s", name))
		tap_diag("got %s, not one of: %s", got, wanted);
}

static void sample_in_handler(int signal)
{
	(void)signal;
	/* NOLINTNEXTLINE(bugprone-signal-handler): it is wait-free. */
	htally_sample(players[1].tally, NULL);
}

static void *remove_first(void *arg)
{
	(void)arg;
	remove_callback(&players[0]);
	return NULL;
}

/* Long enough for a remover that takes us for stopped to return. */
static void linger(const struct htally_snapshot *snap, void *ctx, void *arg)
{
	struct player *player = arg;

	(void)snap;
	(void)ctx;
	shared_set(&player->inside, 1);
	shared_add(&arrived, 1);
	sleep_us(100000);
	shared_set(&player->inside, 0);
}

/* A thread waits for the first player, who waits for that thread's handler. */
static void handler_above_a_wait(void)
{
	struct htally_callback *handle;
	pthread_t first, waiter;

	count = 2;
	arrived = 0;
	enlist(&players[0], fixture_new(NULL, ""), SAMPLE);
	players[0].victim = &players[1];
	players[1] = (struct player){ .tally = fixture_new(NULL, ""),
				      .kind = SAMPLE };
	tap_require(!htally_callback_add(players[1].tally, 0, linger,
					 &players[1], &handle));
	players[1].handle = handle;
	signal(SIGUSR1, sample_in_handler);
	first = thread_start(play, &players[0]);
	shared_await(&arrived, 1);
	waiter = thread_start(remove_first, NULL);
	sleep_us(50000);
	pthread_kill(waiter, SIGUSR1);
	thread_join(first);
	thread_join(waiter);
	tap_ok(!players[0].victim_was_inside,
	       "a signal handler above a removal is no part of a circle");
	htally_destroy(players[0].tally);
	htally_destroy(players[1].tally);
}

int main(void)
{
	/* A deadlock must fail the test, and not hang it. */
	alarm(300);
	check("sa", true, true, "..",
	      "an allocation callback removes a sample callback that is not running");
	check("as", true, true, "..", "and the other way round");
	check("ca", true, true, "..", "the same with collect callbacks");
	check("ss", false, true, "..", "the same between two instances");
	check("aa", false, true, "..",
	      "and between their allocation callbacks");
	check("sa", true, false, "E.",
	      "in a circle, the removal that can fail does");
	check("ac", true, false, ".E", "whichever came first");
	check("aa", false, false, "E. .E", "of two that can, one does");
	check("ssa", false, false, ".E.", "also in a circle of three");
	check("ss", false, false, "!. .!",
	      "if none can, just one returns early");
	handler_above_a_wait();
	return tap_done();
}
