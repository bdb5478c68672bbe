// SPDX-License-Identifier: MIT
/* Races in the heap profile. */
#include "tests/stats/profile/scene.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/lib/child.h"
#include "tests/lib/stepping.h"
#include "tests/sampler/alloc/host.h"

#define OBJECTS 10
#define SIZE INT64_C(1024)

static struct host host;
static void *objects[OBJECTS];

static void start_with_objects(void)
{
	host_start(&host, NULL, "sample-bytes=all");
	for (int i = 0; i < OBJECTS; i++)
		objects[i] = host_alloc(&host, SIZE, 0);
}

static int64_t bytes_in(enum htally_view view)
{
	return (int64_t)host_sum(&host, NULL).bytes[view].value;
}

static void free_the_rest(void)
{
	for (int i = 1; i < OBJECTS; i++)
		htally_free_note(host.tally, objects[i]);
}

static void peak_again(void)
{
	host_alloc(&host, 100 * SIZE, 0);
	free_the_rest();
}

static void stopped_saver_spoils_no_peak(int pass, void (*meanwhile)(void),
					 int64_t peak)
{
	start_with_objects();
	intrude(HTALLY_DELAY_SITE_PEAK, pass, meanwhile);
	htally_free_note(host.tally, objects[0]);
	tap_require(!passes_left);
	tap_eq(bytes_in(HTALLY_VIEW_PEAK), peak,
	       "the peak stands, though its saver stopped at step %d", pass);
	host_stop(&host);
}

/* As a thread that moves one object, of a heap of its own. */
static void *move_other(void *address, void *other)
{
	return address == other ? (char *)address + 16 : address;
}

static void *slide(void *address, void *asked)
{
	if (++*(int *)asked == OBJECTS / 2) {
		void *other = host_alloc(&host, SIZE, 0);

		htally_sweep_samples(host.tally, move_other, other);
		htally_free_note(host.tally, (char *)other + 16);
	}
	return (char *)address + SIZE;
}

static void sweeps_may_overlap(void)
{
	int asked = 0, found = 0;

	start_with_objects();
	host.next += 16 * SIZE;
	htally_sweep_samples(host.tally, slide, &asked);
	tap_eq(asked, OBJECTS, "overlapping sweeps ask once about each sample");
	for (int i = 0; i < OBJECTS; i++)
		found += htally_move_note(host.tally, (char *)objects[i] + SIZE,
					  NULL);
	tap_eq(found, OBJECTS, "and lose none");
	host_stop(&host);
}

static uint32_t late_type;

static void name_a_type(void)
{
	late_type = htally_type(host.tally, "late");
}

static int use_late_type(void *arg)
{
	(void)arg;
	host_alloc(&host, SIZE, late_type);
	return htally_type(host.tally, "late") != late_type ||
	       host_sum(&host, "late").samples != 1;
}

static void switch_off(void)
{
	htally_set_sample_bytes(host.tally, HTALLY_STREAM_ALL, HTALLY_OFF);
}

static int shows_a_distance(void *arg)
{
	(void)arg;
	return fixture_stat(host.tally, HTALLY_STAT_SAMPLE_BYTES) ||
	       fixture_stat(host.tally, HTALLY_STAT_SAMPLE_BYTES_NOW);
}

static void child_knows_what_changed_during_fork(void)
{
	char folder[] = "/tmp/heaptally-races.XXXXXX", path[100], options[200];

	tap_require(mkdtemp(folder));
	snprintf(path, sizeof(path), "%s/host.htr", folder);
	snprintf(options, sizeof(options), "sample-bytes=all,record=%s", path);
	host_start(&host, NULL, options);
	intrude(HTALLY_DELAY_FORK, 1, name_a_type);
	tap_ok(!child_run(use_late_type, NULL) && late_type,
	       "a child knows a type that was named during the fork");
	intrude(HTALLY_DELAY_FORK, 1, switch_off);
	tap_ok(!child_run(shows_a_distance, NULL),
	       "and shows a distance that was set then");
	host_stop(&host);
	unlink(path);
	rmdir(folder);
}

#ifdef CAN_STEP_FAR
static volatile sig_atomic_t steps_left;

static void on_step(int number)
{
	(void)number;
	if (steps_left && !--steps_left)
		intruder();
}

struct scene {
	const char *name;
	void (*before)(void);
	void (*stepped)(void);
	void (*intruder)(void);
	bool (*holds)(void);
};

/* Plays it once for each instruction, with the intruder entering there. */
static void play(const struct scene *scene)
{
	int step = 0, wrong = 0;

	intruder = scene->intruder;
	do {
		scene->before();
		steps_left = ++step;
		toggle_stepping();
		scene->stepped();
		toggle_stepping();
		wrong += !steps_left && !scene->holds();
	} while (!steps_left);
	if (step == 1)
		tap_skip("this emulator has no trap flag");
	else
		tap_eq(wrong, 0, "%s, at each of %d steps", scene->name, step);
}

static void switch_on(void)
{
	htally_set_sample_bytes(host.tally, HTALLY_STREAM_ALL, SIZE);
}

static void take_a_sample(void)
{
	const struct htally_allocation allocation = { .size = 1000 * SIZE };

	htally_alloc_record(&host.thread, &allocation, SIZE);
}

/* By what a new thread does: it is all but sure to sample this much. */
static bool shown_is_in_force(void)
{
	struct htally_thread thread;
	uint64_t distance;

	htally_thread_init_bare(&thread, host.tally);
	tap_require(htally_alloc_due(&thread, 1000 * SIZE));
	distance = htally_alloc_pick(&thread, 1000 * SIZE);
	return fixture_stat(host.tally, HTALLY_STAT_SAMPLE_BYTES) == distance &&
	       fixture_stat(host.tally, HTALLY_STAT_SAMPLE_BYTES_NOW) ==
		       distance;
}

static bool offer_outline(size_t size)
{
	const struct htally_allocation allocation = { .size = size };

	return htally_outline_note(&host.thread, &allocation);
}

static void start_a_leg(void)
{
	htally_set_sample_bytes(host.tally, HTALLY_STREAM_OUTLINE, HTALLY_OFF);
	htally_thread_init_bare(&host.thread, host.tally);
	offer_outline(1);
}

static void use_most_of_it(void)
{
	offer_outline(HTALLY_SAMPLE_DELAY * 2 / 3);
}

static bool outline_comes_on(void)
{
	htally_set_sample_bytes(host.tally, HTALLY_STREAM_OUTLINE,
				HTALLY_SAMPLE_ALL);
	offer_outline(HTALLY_SAMPLE_DELAY);
	return offer_outline(1);
}

static void at_every_instruction(void)
{
	static const struct scene scenes[] = {
		{ "of two distances, the one in force is shown", switch_off,
		  switch_on, switch_off, shown_is_in_force },
		{ "a sample doesn't show the distance before", switch_on,
		  take_a_sample, switch_off, shown_is_in_force },
		{ "a handler's allocation doesn't end a stream", start_a_leg,
		  use_most_of_it, use_most_of_it, outline_comes_on },
	};
	const struct sigaction action = { .sa_handler = on_step };
	struct fake_clock clock = { 0 };

	host_start(&host, &clock, "profile=0");
	tap_require(!sigaction(SIGTRAP, &action, NULL));
	for (size_t i = 0; i < COUNT_OF(scenes); i++)
		play(&scenes[i]);
	host_stop(&host);
}
#else
static void at_every_instruction(void)
{
	tap_skip("so many single steps need x86-64, and no sanitizer");
}
#endif

int main(void)
{
	htally_delay_hook = hook;
	for (int pass = 1; pass <= 2; pass++) {
		stopped_saver_spoils_no_peak(pass, free_the_rest,
					     OBJECTS * SIZE);
		stopped_saver_spoils_no_peak(pass, peak_again,
					     (OBJECTS + 100) * SIZE);
	}
	sweeps_may_overlap();
	child_knows_what_changed_during_fork();
	at_every_instruction();
	return tap_done();
}
