// SPDX-License-Identifier: MIT
/* What is in the watched windows, and how well it stands for the heap. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sampler/instance/instance.h"
#include "tests/lib/rng.h"
#include "tests/sampler/pins/model.h"

#define OBJECTS_MAX 200000

static struct object objects[OBJECTS_MAX];

static uint64_t any_size(struct rng *rng)
{
	const uint64_t kind = rng_below(rng, 1000);
	const uint64_t most = kind < 900 ? 200 :
			      kind < 990 ? 5000 :
			      kind < 999 ? 100000 :
					   3000000;

	return 8 + 8 * rng_below(rng, most / 8);
}

/* Each round lays the same addresses out anew, so large objects cover old windows. */
static void test_model(const char *options, uint64_t least_one_in)
{
	struct htally *tally = model_new(NULL, options);
	const size_t count = SCALED(100000);
	struct rng rng = rng_new(1);
	uint64_t errors = 0, seen = 0, one_in = 0;
	struct maker maker;

	maker_init(&maker, tally);
	for (int round = 0; round < 3; round++) {
		struct htally_recording *recording;
		uint64_t at = BASE;

		for (size_t i = 0; i < count; i++) {
			objects[i] = (struct object){
				.address = at + 8 * rng_below(&rng, 3),
				.size = any_size(&rng),
				.owner = (uint32_t)rng_below(&rng, 50),
			};
			at = objects[i].address + objects[i].size;
			model_add(&maker, &objects[i]);
		}
		for (size_t i = 0; i < count; i++)
			if (rng_below(&rng, 3))
				model_remove(tally, &objects[i]);
		recording = load(FILE_NAME);
		errors += model_errors(recording, objects, count, &seen) +
			  recording->pins->objects_lost;
		one_in = recording->pins->one_in;
		htally_recording_close(recording);
		for (size_t i = 0; i < count; i++)
			if (objects[i].live)
				model_remove(tally, &objects[i]);
	}
	tap_ok(!errors && seen && one_in >= least_one_in,
	       "%s: %llu of %llu pieces are wrong, at 1 in %llu", options,
	       (unsigned long long)errors, (unsigned long long)seen,
	       (unsigned long long)one_in);
	htally_destroy(tally);
}

/* Only the windows that could be watched are filled: the rest would do nothing. */
static void test_scale(uint64_t heap)
{
	struct htally *tally = model_new(NULL, "pins=on,record-grows=on");
	const uint64_t size = window_size(), page = (uint64_t)getpagesize();
	struct htally_recording *recording;
	struct htally_pin_totals totals;
	struct htally_windows windows = { 0 };
	struct stat before, after;
	struct maker maker;

	maker_init(&maker, tally);
	tap_require(!stat(FILE_NAME, &before));
	for (uint64_t at = BASE; at < BASE + heap; at += size) {
		htally_pins_windows(tally, &windows);
		if (!htally_pins_meet(&windows, (void *)(uintptr_t)at, 8))
			continue;
		/* One quarter of the heap is empty, and the rest is pinned. */
		for (uint64_t n = 0; n < size; n += page) {
			struct object object = { at + n, page / 8, 0, false };

			model_add(&maker, &object);
			if (at < BASE + heap / 4)
				model_remove(tally, &object);
		}
	}
	recording = load(FILE_NAME);
	totals = htally_pins_totals(recording->pins);
	tap_require(!stat(FILE_NAME, &after));
	tap_ok(recording->pins->windows * size >= MIB * 9 / 10 &&
		       (after.st_blocks - before.st_blocks) * 512 <
			       (long)(6 * MIB),
	       "%llu MiB: %llu windows take %lld KiB",
	       (unsigned long long)(heap / MIB),
	       (unsigned long long)recording->pins->windows,
	       (long long)(after.st_blocks - before.st_blocks) / 2);
	tap_ok(distance(totals.waste, heap * 21 / 32) +
			       distance(totals.empty, heap / 4) <=
		       6 * size * recording->pins->one_in,
	       "and give %.1f%% waste for 65.6%%, and %.1f%% empty for 25%%",
	       100 * (double)totals.waste / (double)heap,
	       100 * (double)totals.empty / (double)heap);
	htally_recording_close(recording);
	htally_destroy(tally);
}

static void test_full_disk(void)
{
	struct htally *tally = model_new(NULL, "pins=on,record-grows=on");
	struct htally_recording *recording;
	uint64_t seen = 0;
	struct maker maker;

	maker_init(&maker, tally);
	for (size_t i = 0; i < 50000; i++) {
		/* As after a refusal: the disk is not asked again. */
		if (i == 5000)
			tally->growth.retry_ns = UINT64_MAX;
		objects[i] = (struct object){ BASE + i * window_size() / 8,
					      1000, 1, false };
		model_add(&maker, &objects[i]);
	}
	recording = load(FILE_NAME);
	if (tally->growth.on)
		tap_ok(!model_errors(recording, objects, 50000, &seen) &&
			       !recording->pins->objects_lost &&
			       recording->pins->one_in > 64 && seen > 100,
		       "a full disk thins the windows, and loses no object");
	else
		tap_skip("recordings can't grow here");
	htally_recording_close(recording);
	htally_destroy(tally);
}

#ifdef __aarch64__
static void test_tags(void)
{
	struct htally *tally = model_new(NULL, "pins=all");
	struct htally_recording *recording;
	uint64_t seen = 0;
	struct maker maker;

	maker_init(&maker, tally);
	for (uint64_t i = 0; i < 16; i++) {
		struct object tagged;

		objects[i] =
			(struct object){ BASE + (64 << i), 64 << i, 1, true };
		tagged = objects[i];
		tagged.address |= i * 17 << 56;
		model_add(&maker, &tagged);
	}
	recording = load(FILE_NAME);
	tap_ok(!model_errors(recording, objects, 16, &seen),
	       "tags are no part of an address");
	htally_recording_close(recording);
	htally_destroy(tally);
}
#endif

static void test_a_huge_object_thins_nothing(void)
{
	struct htally *tally = model_new(NULL, "pins=on");
	struct object huge = { BASE + 16, 100 * GIB, 7, false };
	struct htally_recording *recording;
	struct maker maker;

	maker_init(&maker, tally);
	model_add(&maker, &huge);
	recording = load(FILE_NAME);
	tap_eq((int64_t)recording->pins->one_in, 16,
	       "one object of 100 GiB leaves the rate as it was");
	tap_ok(distance(htally_pins_totals(recording->pins).live, huge.size) <=
		       32 * window_size(),
	       "and has its own size");
	htally_recording_close(recording);
	htally_destroy(tally);
}

static bool has_pins(const char *options)
{
	struct htally *tally = model_new(NULL, options);
	struct htally_recording *recording = load(FILE_NAME);
	struct htally_windows windows = { 0 };
	const bool on = htally_pins_windows(tally, &windows);
	struct object object = { BASE, MIB, 0, false };
	struct maker maker;

	tap_require(on == (recording->pins != NULL));
	maker_init(&maker, tally);
	model_add(&maker, &object);
	tap_require(!htally_pins_refresh(tally));
	model_remove(tally, &object);
	htally_recording_close(recording);
	htally_destroy(tally);
	return on;
}

static void test_options(void)
{
	struct htally_opts opts = HTALLY_OPTS_INIT;
	struct htally *tally;
	char why[100];

	tap_ok(!has_pins("") && !has_pins("pins=off") && has_pins("pins=auto"),
	       "pins are off unless asked for");
	tap_ok(!has_pins("pins=auto,exact=0") &&
		       !has_pins("pins=auto,profile=off"),
	       "auto gives way where they can't work");
	tap_require(!htally_opts_parse(&opts, "pins=on,profile=off", NULL, 0));
	tap_eq(htally_new_explain(&opts, &tally, why, sizeof(why)), -EINVAL,
	       "and on does not");
	tap_str(why, "pins: needs profile=on", "but says why");
}

int main(void)
{
	scratch_enter();
	test_model("pins=on", 16);
	test_model("pins=all,pin-space=256M", 1);
	test_model("pins=all,pin-space=1,record-grows=on", 8);
	test_model("pins=3,pin-space=1M,record-grows=on", 4);
	test_scale(16 * MIB);
	test_scale(GIB);
	test_scale(SCALED(100) * GIB);
	test_a_huge_object_thins_nothing();
	test_full_disk();
#ifdef __aarch64__
	test_tags();
#endif
	test_options();
	return tap_done();
}
