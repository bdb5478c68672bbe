// SPDX-License-Identifier: MIT
/* A type that is set late, against a host that knew it from the start. */
#include "tests/stats/profile/scene.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "export/read/profile.h"
#include "tests/lib/stepping.h"
#include "tests/sampler/alloc/host.h"

#define STACKS 48
#define TYPES 5
#define LABELS 3
#define OBJECTS 300
#define DEPTH 40

static struct fake_clock fake;
static struct host host;
static void *pending;
static char path[100];

static void walk(struct htally_walk *frames, void *stack)
{
	for (uint32_t i = 0; i < DEPTH; i++)
		htally_walk_frame(frames, "f", "",
				  100 * *(uint32_t *)stack + i);
}

static uint32_t named(uint32_t (*fn)(struct htally *, const char *),
		      uint32_t number)
{
	char name[16];

	snprintf(name, sizeof(name), "%.0u", number);
	return fn(host.tally, name);
}

struct object {
	void *address;
	size_t size;
	uint32_t type; /* that it is still to be given */
};

static void settle(struct object *object)
{
	if (object->type)
		htally_type_note(host.tally, object->address, object->type);
	object->type = 0;
}

/* Allocates it, or makes it larger. */
static void place(struct object *object, struct rng *rng, bool late)
{
	uint32_t stack = rng_below(rng, STACKS);
	const uint32_t type = named(htally_type, 1 + rng_below(rng, TYPES));
	const struct htally_allocation allocation = {
		.address = (void *)(host.next += 16),
		.size = object->size + 1 + rng_below(rng, 3000),
		.type = late ? 0 : type,
	};
	uint64_t distance;

	htally_thread_set_walker(&host.thread, walk, &stack);
	htally_thread_set_label(&host.thread,
				named(htally_label, rng_below(rng, LABELS)));
	if (object->size)
		htally_resize_note(&host.thread, object->address, object->size,
				   &allocation);
	else if (htally_alloc_due(&host.thread, allocation.size) &&
		 (distance = htally_alloc_pick(&host.thread, allocation.size)))
		htally_alloc_record_rounded(&host.thread, &allocation, distance,
					    allocation.size + 8);
	*object = (struct object){ allocation.address, allocation.size,
				   late ? type : 0 };
}

/* Many peaks come between a sample and its type. */
static struct htally_recording *play(const char *options, bool late)
{
	struct object objects[OBJECTS] = { 0 };
	struct htally_recording *recording;
	struct rng rng = rng_new(1);

	fake.now = 0;
	host_start(&host, &fake, options);
	for (int step = 0; step < 10 * OBJECTS; step++) {
		struct object *object = &objects[rng_below(&rng, OBJECTS)];

		fake_clock_advance(&fake, 1 + rng_below(&rng, 100000));
		settle(object);
		settle(&objects[rng_below(&rng, OBJECTS)]);
		if (!object->size || !rng_below(&rng, 4)) {
			place(object, &rng, late);
			continue;
		}
		htally_free_note(host.tally, object->address);
		*object = (struct object){ 0 };
	}
	for (int i = 0; i < OBJECTS; i++)
		settle(&objects[i]);
	recording = host_capture(&host);
	host_stop(&host);
	return recording;
}

struct figures {
	struct htally_estimate bytes[HTALLY_VIEWS], objects[HTALLY_VIEWS];
	double lifetimes[HTALLY_LIFETIME_CLASSES];
	uint64_t samples;
};

struct table {
	struct figures slices[STACKS][TYPES + 1][LABELS];
	double rounding[STACKS][TYPES + 1];
	size_t sites;
};

static void tabulate(struct table *table, struct htally_recording *recording)
{
	const struct htally_site *site, *slice;

	memset(table, 0, sizeof(*table));
	for (; (site = htally_recording_site(recording, table->sites));
	     table->sites++) {
		const long type = strtol(site->type, NULL, 10);
		struct htally_frame frame;

		tap_require(htally_site_frames(recording, site, &frame, 1));
		table->rounding[frame.line / 100][type] =
			((const struct htally_loaded_site *)site)->rounding;
		for (size_t n = 0; (slice = htally_site_slice(site, n)); n++) {
			struct figures *to =
				&table->slices[frame.line / 100][type]
					      [strtol(slice->label, NULL, 10)];

			memcpy(to->bytes, slice->bytes, sizeof(to->bytes));
			memcpy(to->objects, slice->objects,
			       sizeof(to->objects));
			memcpy(to->lifetimes, slice->lifetimes,
			       sizeof(to->lifetimes));
			to->samples = slice->samples;
		}
	}
	htally_recording_close(recording);
}

static void same_as_early(const char *options)
{
	static struct table early, late;

	tabulate(&early, play(options, false));
	tabulate(&late, play(options, true));
	tap_require(early.sites > STACKS &&
		    early.rounding[0][1] + early.rounding[1][1] > 0);
	tap_eq(late.sites, early.sites, "%s: no untyped site is left", options);
	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): sums are exact */
	tap_ok(!memcmp(&early, &late, sizeof(early)),
	       "and each view, lifetime, label and rounding is the same");
}

static bool stack_is_whole(const struct htally_recording *recording,
			   const struct htally_site *site)
{
	struct htally_frame frames[DEPTH];

	if (htally_site_frames(recording, site, frames, DEPTH) != DEPTH)
		return false;
	for (uint32_t i = 0; i < DEPTH; i++)
		if (frames[i].line != frames->line / 100 * 100 + i)
			return false;
	return *site->type;
}

static void short_of_room(const char *options)
{
	struct htally_recording *roomy = play("sample-bytes=all", false);
	struct htally_recording *tight = play(options, true);
	const struct htally_site want = sum_sites(roomy, NULL);
	const struct htally_site got = sum_sites(tight, NULL);
	const struct htally_site *site;
	int wrong = got.samples != want.samples, spares = 0, broken = 0;

	for (int view = 0; view < HTALLY_VIEWS; view++)
		wrong += got.bytes[view].value != want.bytes[view].value;
	tap_eq(wrong, 0, "%s: totals hold", options);
	for (size_t i = 0; (site = htally_recording_site(tight, i)); i++) {
		broken += !site->overflow && !stack_is_whole(tight, site);
		spares += ((const struct htally_loaded_site *)site)->number >=
			  tight->profile->first_spare;
	}
	tap_ok(spares && !broken, "and %d spares have a stack and a type",
	       spares);
	htally_recording_close(roomy);
	htally_recording_close(tight);
}

static void give_type(void)
{
	htally_type_note(host.tally, pending, htally_type(host.tally, "late"));
}

static void start_with_one(const char *options)
{
	char all[200];

	unlink(path);
	snprintf(all, sizeof(all), "sample-bytes=all,record=%s,%s", path,
		 options);
	host_start(&host, &fake, all);
	fake_clock_advance(&fake, SEC);
	pending = host_alloc(&host, 1 << 20, 0);
}

/* The typed site lies in a later batch of records than the untyped one. */
static void reader_in_the_middle(void)
{
	struct htally_site sum;

	start_with_one(
		"max-purposes=4,max-spaces=1,max-sources=1,max-gauges=1");
	for (uint32_t i = 1; i < 100; i++)
		host_churn(&host, 1, named(htally_type, i), 1);
	intrude(HTALLY_DELAY_SLOT_READ, 1, give_type);
	sum = host_sum(&host, NULL);
	tap_require(!passes_left);
	tap_eq((int64_t)sum.bytes[HTALLY_VIEW_LIVE].value, 1 << 20,
	       "a reader that a move overtakes finds the sample once");
	host_stop(&host);
}

static void moment_gets_the_type(void)
{
	const struct htally_loaded_profile *profile;
	struct htally_recording *recording;
	const struct htally_moment *last;

	start_with_one("");
	give_type();
	recording = host_capture(&host);
	profile = recording->profile;
	last = profile->moments[profile->moment_count - 1];
	tap_require(last->holders == 1);
	tap_str(htally_site_numbered(profile, htally_moment_holders(last)->site)
			->site.type,
		"late", "the moment that a large sample made has its type");
	tap_ok(!htally_type_note(host.tally, (char *)pending + 16, 1) &&
		       htally_type_note(host.tally, pending, UINT32_MAX) &&
		       host_sum(&host, "").samples == 1,
	       "another address is no sample, and a bad number is no type");
	htally_recording_close(recording);
	host_stop(&host);
}

#ifdef CAN_STEP
static int steps, doubled;

/* The stopped call takes no lock, so the reader may allocate. */
static void at_each_step(int signal)
{
	/* NOLINTNEXTLINE(bugprone-signal-handler) */
	const struct htally_site sum = host_sum(&host, NULL);

	(void)signal;
	steps++;
	for (int view = 0; view < HTALLY_VIEWS; view++)
		doubled += sum.bytes[view].value > 1 << 20;
}

static void killed_in_the_middle(void)
{
	uint32_t type;

	start_with_one("max-sites=16,max-purposes=4,max-labels=4");
	type = htally_type(host.tally, "late");
	htally_type_note(host.tally, pending, 0);
	signal(SIGTRAP, at_each_step);
	toggle_stepping();
	htally_type_note(host.tally, pending, type);
	toggle_stepping();
	tap_ok(steps > 100 && !doubled,
	       "at none of %d instructions is it counted twice", steps);
	host_stop(&host);
}
#else
static void killed_in_the_middle(void)
{
	tap_skip("can't step here");
}
#endif

int main(void)
{
	snprintf(path, sizeof(path), "retype-%d.htr", getpid());
	htally_delay_hook = hook;
	same_as_early("sample-bytes=all,seed=1");
	same_as_early("sample-bytes=2K,seed=2");
	short_of_room("sample-bytes=all,max-sites=64");
	short_of_room("sample-bytes=all,stack-space=16900");
	reader_in_the_middle();
	moment_gets_the_type();
	killed_in_the_middle();
	unlink(path);
	return tap_done();
}
