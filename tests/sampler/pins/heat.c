// SPDX-License-Identifier: MIT
/* Hot windows, and stacks that run out of room. The clock is the test's. */
#include "stats/pins/windows.h"
#include "tests/sampler/pins/model.h"

static struct fake_clock now;
static uint64_t walks, walk_ns = 900;

static void slow_walk(struct htally_walk *frames, void *arg)
{
	(void)arg;
	walks++;
	fake_clock_advance(&now, walk_ns);
	htally_walk_frame(frames, "7", "heat.c", 1);
}

static struct maker slow_maker(const char *options)
{
	struct maker maker;

	walks = 0;
	htally_thread_init_bare(&maker.thread, model_new(&now, options));
	htally_thread_set_walker(&maker.thread, slow_walk, NULL);
	return maker;
}

/* It stays watched at any level that these tests reach. */
static uint64_t lasting_window(uint64_t from)
{
	return htally_window_next(from, 10, (uint32_t)window_size());
}

static void churn(struct maker *maker, struct object *object, int times)
{
	while (times--) {
		model_add(maker, object);
		model_remove(maker->thread.tally, object);
		fake_clock_advance(&now, 20);
	}
}

static void first_piece(const struct htally_pin_page *page, void *arg)
{
	struct htally_pin_piece *piece = arg;

	if (page->piece_count && !piece->size)
		*piece = page->pieces[0];
}

static enum htally_pin_stack first_stack(const struct htally_recording *from)
{
	struct htally_pin_piece piece = { 0 };

	htally_pins_visit(from->pins, first_piece, &piece);
	tap_require(piece.size);
	return from->pins->sites[piece.site].stack;
}

static void test_hot_window(void)
{
	struct maker maker = slow_maker("pins=on,budget=1%");
	struct object hot = { lasting_window(BASE), 64, 7, false };
	struct object cold = { lasting_window(BASE + GIB), 64, 7, false };
	const uint64_t times = 100000;
	struct htally_recording *recording;
	uint64_t before, seen = 0;

	churn(&maker, &hot, (int)times);
	model_add(&maker, &hot);
	recording = load(FILE_NAME);
	tap_ok(walks >= 2 * window_size() / 64 && walks < times / 20,
	       "a hot window stops walking: %llu of %llu",
	       (unsigned long long)walks, (unsigned long long)times);
	tap_ok(distance(recording->pins->walks, walks) < 16 &&
		       distance(recording->pins->walks_skipped + walks,
				times) <= 256,
	       "and both kinds are counted");
	tap_ok(first_stack(recording) == HTALLY_PIN_HOT &&
		       htally_pins_totals(recording->pins).live ==
			       16 * hot.size,
	       "its object is still there, marked as hot");
	tap_eq((int64_t)recording->pins->one_in, 16, "pins=on keeps its rate");
	htally_recording_close(recording);

	model_remove(maker.thread.tally, &hot);
	before = walks;
	churn(&maker, &cold, 200);
	tap_eq((int64_t)(walks - before), 200,
	       "a new window is walked in full");

	fake_clock_advance(&now, 2 * SEC);
	churn(&maker, &hot, 256);
	model_add(&maker, &hot);
	recording = load(FILE_NAME);
	tap_ok(!model_errors(recording, &hot, 1, &seen) && seen,
	       "and so is the hot one, once it has cooled");
	htally_recording_close(recording);
	htally_destroy(maker.thread.tally);
}

static uint64_t rate_after(const char *options, uint64_t pause_ns)
{
	struct maker maker = slow_maker(options);
	struct object hot = { lasting_window(BASE), 64, 7, false };
	struct htally_recording *recording;
	uint64_t one_in;

	for (int i = 0; i < 200; i++) {
		churn(&maker, &hot, 1000);
		fake_clock_advance(&now, pause_ns);
	}
	recording = load(FILE_NAME);
	one_in = recording->pins->one_in;
	htally_recording_close(recording);
	htally_destroy(maker.thread.tally);
	return one_in;
}

static void test_thinning(void)
{
	tap_eq((int64_t)rate_after("pins=auto,budget=1%", 0), 64,
	       "pins=auto thins for a cost that lasts, so far");
	tap_eq((int64_t)rate_after("pins=auto,budget=1%", 40 * MSEC), 16,
	       "but not for one within its budget");
	tap_eq((int64_t)rate_after("pins=auto", 0), 16, "or with no budget");
	tap_eq((int64_t)walks, 200000, "which walks every stack");
}

static void test_hot_large_object(void)
{
	struct maker maker = slow_maker("pins=auto,budget=1%");
	struct object hot = { BASE, 256 * window_size(), 7, false };
	struct htally_recording *recording;

	while (htally_window_next(hot.address, 4, (uint32_t)window_size()) <
		       hot.address + window_size() ||
	       htally_window_next(hot.address + hot.size - window_size(), 4,
				  (uint32_t)window_size()) <
		       hot.address + hot.size)
		hot.address += window_size();
	churn(&maker, &hot, 200000);
	recording = load(FILE_NAME);
	tap_ok(recording->pins->one_in == 16 && walks < 20000,
	       "a hot object that any rate would watch thins nothing");
	htally_recording_close(recording);
	htally_destroy(maker.thread.tally);
}

static uint64_t walks_to_fill(uint64_t ns)
{
	struct maker maker = slow_maker("pins=all,pin-space=16M,budget=1%");

	walk_ns = ns;
	for (uint64_t at = 0; at < 200 * window_size();
	     at += window_size() / 256)
		model_add(&maker,
			  &(struct object){ BASE + at, window_size() / 256, 7,
					    false });
	htally_destroy(maker.thread.tally);
	return walks;
}

static void test_slow_walks(void)
{
	tap_eq((int64_t)walks_to_fill(500), 51200,
	       "a growing heap has every stack walked");
	tap_ok(walks_to_fill(20000) < 51200 / 5, "but not if walks are slow");
}

/* With no walker, what is left of a stack is the caller that the host gave. */
static __noinline void test_hot_caller(void)
{
	struct htally *tally = model_new(NULL, "pins=all,budget=0.0001%");
	void *const address = (void *)(uintptr_t)BASE;
	const void *caller = __builtin_return_address(0);
	struct htally_recording *recording;
	struct htally_thread thread;
	struct htally_frame frames[2];

	tap_require(!htally_thread_init(&thread, tally));
	for (int i = 0; i < 20000; i++) {
		htally_pins_remove(tally, address, 64);
		htally_pins_add(&thread, address, 64, caller);
	}
	recording = load(FILE_NAME);
	tap_ok(first_stack(recording) == HTALLY_PIN_HOT &&
		       htally_site_frames(recording,
					  &recording->pins->sites[0].site.site,
					  frames, 2) == 1 &&
		       frames[0].address == (uintptr_t)caller,
	       "a hot window's object has its caller, and no more");
	htally_recording_close(recording);
	htally_destroy(tally);
}

static void deep_walk(struct htally_walk *frames, void *arg)
{
	const uint32_t *number = arg;

	htally_walk_frame(frames, "7", "heat.c", 1);
	for (uint32_t i = 0; i < 20; i++)
		htally_walk_frame(frames, "outer", "heat.c", *number);
}

static void test_many_stacks(void)
{
	struct object object = { BASE, 64, 7, false };
	struct htally_recording *recording;
	struct maker maker;
	uint64_t seen = 0;
	uint32_t number;

	htally_thread_init_bare(&maker.thread,
				model_new(NULL, "pins=all,record-grows=on"));
	htally_thread_set_walker(&maker.thread, deep_walk, &number);
	for (number = 0; number < 30000; number++)
		churn(&maker, &object, 1);
	model_add(&maker, &object);
	recording = load(FILE_NAME);
	tap_ok(!model_errors(recording, &object, 1, &seen) &&
		       recording->pins->sites[0].site.site.cut,
	       "after more stacks than fit, a new one keeps its first frame");
	htally_recording_close(recording);
	htally_destroy(maker.thread.tally);
}

int main(void)
{
	scratch_enter();
	test_hot_window();
	test_thinning();
	test_hot_large_object();
	test_slow_walks();
	test_hot_caller();
	test_many_stacks();
	return tap_done();
}
