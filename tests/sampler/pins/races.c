// SPDX-License-Identifier: MIT
/* Threads in the table of windows: stopped in each race, and running free. */
#include "lib/delay.h"
#include "stats/pins/windows.h"
#include "tests/lib/rng.h"
#include "tests/lib/threads.h"
#include "tests/sampler/pins/model.h"

#define THREADS 4
#define CELLS 20000
#define CELL_SIZE 1000

static struct htally *tally;
static _Thread_local enum htally_delay_point stop_at = HTALLY_DELAY_POINTS;
static uint64_t stopped, released;

static void hook(enum htally_delay_point point)
{
	if (point != stop_at)
		return;
	stop_at = HTALLY_DELAY_POINTS;
	shared_set(&stopped, 1);
	shared_await(&released, 1);
}

struct errand {
	enum htally_delay_point point;
	struct object *object;
};

static void *run_errand(void *arg)
{
	const struct errand *errand = arg;
	struct maker maker;

	maker_init(&maker, tally);
	stop_at = errand->point;
	if (errand->object->live)
		model_remove(tally, errand->object);
	else
		model_add(&maker, errand->object);
	return NULL;
}

static pthread_t stall(struct errand *errand)
{
	pthread_t thread;

	stopped = released = 0;
	thread = thread_start(run_errand, errand);
	shared_await(&stopped, 1);
	return thread;
}

static void finish(pthread_t thread)
{
	shared_set(&released, 1);
	thread_join(thread);
}

static uint64_t errors_in(const struct object *objects, size_t count,
			  uint64_t *lost)
{
	struct htally_recording *recording = load(FILE_NAME);
	uint64_t seen = 0;
	const uint64_t errors = model_errors(recording, objects, count, &seen);

	*lost = recording->pins->objects_lost;
	htally_recording_close(recording);
	return errors;
}

static void test_twins(void)
{
	struct object objects[] = { { BASE, 64, 1, false },
				    { BASE + 64, 64, 2, false },
				    { BASE + 128, 64, 3, false } };
	struct errand errand = { HTALLY_DELAY_PIN_CLAIM, &objects[0] };
	struct maker maker;
	pthread_t thread;
	uint64_t lost;

	tally = model_new(NULL, "pins=all");
	maker_init(&maker, tally);
	thread = stall(&errand);
	model_add(&maker, &objects[1]);
	tap_ok(!errors_in(&objects[1], 1, &lost),
	       "a claim that has stalled holds no other thread up");
	finish(thread);
	model_add(&maker, &objects[2]);
	tap_ok(!errors_in(objects, 3, &lost), "the window's two records merge");
	model_remove(tally, &objects[1]);
	model_remove(tally, &objects[0]);
	tap_ok(!errors_in(objects, 3, &lost) && !lost,
	       "and an object leaves whichever has it");
	htally_destroy(tally);
}

/* The first window is not watched at the next level, so its record goes. */
static void test_late_store(bool removes)
{
	const uint64_t size = window_size();
	struct object objects[12] = { { BASE, 64, 1, false } };
	struct errand errand = { HTALLY_DELAY_PIN_SLOT, &objects[0] };
	struct maker maker;
	pthread_t thread;
	uint64_t lost;

	while (htally_window_next(objects[0].address, 1, (uint32_t)size) ==
	       objects[0].address)
		objects[0].address += size;
	tally = model_new(NULL, "pins=all,pin-space=1");
	maker_init(&maker, tally);
	if (removes)
		model_add(&maker, &objects[0]);
	thread = stall(&errand);
	for (uint32_t i = 1; i < 12; i++) {
		objects[i] =
			(struct object){ objects[0].address + i * size + 64, 64,
					 2, false };
		model_add(&maker, &objects[i]);
	}
	finish(thread);
	tap_ok(!errors_in(objects, 12, &lost) && lost == 1,
	       "a late %s in a record that has changed hands is counted, and is no object",
	       removes ? "removal" : "addition");
	htally_destroy(tally);
}

static struct object cells[CELLS];
static uint64_t held[CELLS], started, reach;

/* Any thread may take any cell, as when one frees what another allocated. */
static void *scramble(void *arg)
{
	struct rng rng = rng_new(shared_add(&started, 1));
	struct maker maker;

	(void)arg;
	maker_init(&maker, tally);
	for (int turn = 0; turn < SCALED(100000); turn++) {
		/* The heap grows, so that threads meet at each new window. */
		const uint64_t top =
			MIN_OF(shared_add(&reach, 1) / 8, CELLS - 1);
		const uint64_t i =
			top -
			rng_below(&rng, turn % 2 ? top + 1 : top % 16 + 1);

		if (__atomic_exchange_n(&held[i], 1, __ATOMIC_ACQUIRE))
			continue;
		if (cells[i].live) {
			model_remove(tally, &cells[i]);
		} else {
			cells[i].address = BASE + i * CELL_SIZE;
			cells[i].size = 8 + 8 * rng_below(&rng, CELL_SIZE / 8);
			cells[i].owner = (uint32_t)rng_below(&rng, 20);
			model_add(&maker, &cells[i]);
		}
		shared_set(&held[i], 0);
	}
	return NULL;
}

static void test_running_free(const char *options)
{
	struct team team;
	uint64_t errors, lost;

	reach = 0;
	for (size_t i = 0; i < CELLS; i++)
		cells[i].live = false;
	tally = model_new(NULL, options);
	team = team_start(THREADS, scramble, NULL);
	/* Each of these bails out if what it reads makes no sense. */
	for (int i = 0; i < 10; i++)
		htally_recording_close(load(FILE_NAME));
	team_join(&team);
	errors = errors_in(cells, CELLS, &lost);
	tap_ok(errors <= 2 * lost && lost <= THREADS,
	       "%s: threads leave %llu pieces wrong, and own to %llu", options,
	       (unsigned long long)errors, (unsigned long long)lost);
	htally_destroy(tally);
}

int main(void)
{
	htally_delay_hook = hook;
	scratch_enter();
	test_twins();
	test_late_store(false);
	test_late_store(true);
	test_running_free("pins=all,pin-space=16M");
	test_running_free("pins=all,pin-space=512K,record-grows=on");
	return tap_done();
}
