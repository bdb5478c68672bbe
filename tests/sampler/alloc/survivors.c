// SPDX-License-Identifier: MIT
/* What survived the last collection, against a model; and the mark of a bias. */
#include "tests/stats/profile/scene.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "export/read/profile.h"
#include "tests/lib/child.h"
#include "tests/sampler/alloc/host.h"

#define OBJECTS 4000
/* More than a moment has holders. */
#define TYPES 150
#define LABELS 3

struct object {
	void *address;
	uint32_t size, type, label;
	bool native; /* of a space that no collector looks after */
	bool young;
};

static struct object objects[OBJECTS];
static struct fake_clock fake;
static struct host host;
static struct htally_purpose *native;
static char path[100];

static uint32_t named(uint32_t (*fn)(struct htally *, const char *),
		      uint32_t number)
{
	char name[16];

	snprintf(name, sizeof(name), "%.0u", number);
	return fn(host.tally, name);
}

static void start(const char *options)
{
	char all[300];

	unlink(path);
	snprintf(all, sizeof(all), "record=%s,%s", path, options);
	host_start(&host, &fake, all);
	native = fixture_purpose(fixture_space(host.tally, "malloc", 1), "all");
	memset(objects, 0, sizeof(objects));
}

static void fill(struct rng *rng, bool young)
{
	for (struct object *at = objects; at < objects + OBJECTS; at++) {
		if (at->address || rng_below(rng, 2))
			continue;
		*at = (struct object){
			(void *)(host.next += 16), 1 + rng_below(rng, 4000),
			1 + rng_below(rng, TYPES), rng_below(rng, LABELS),
			!rng_below(rng, 4),	   young
		};
		htally_reserve(host.tally, 1, 2);
		htally_thread_set_label(&host.thread,
					named(htally_label, at->label));
		htally_alloc_note(&host.thread, at->address, at->size,
				  at->native ? native : host.purpose,
				  named(htally_type, at->type));
	}
}

static void drop_some(struct rng *rng, bool is_native)
{
	for (struct object *at = objects; at < objects + OBJECTS; at++) {
		if (!at->address || at->native != is_native ||
		    (at->young && !is_native) || rng_below(rng, 2))
			continue;
		htally_free_note(host.tally, at->address);
		at->address = NULL;
	}
}

/* As on a JVM, the program goes on before the dead are reported. */
static void collect(struct rng *rng)
{
	struct htally_gc_cycle cycle;

	fake_clock_advance(&fake, SEC);
	htally_gc_start(host.tally, &cycle, 0, 0);
	htally_gc_end(host.tally, &cycle, 0, 0);
	for (int i = 0; i < OBJECTS; i++)
		objects[i].young = false;
	fill(rng, true);
	drop_some(rng, false);
	htally_mark_survivors(host.tally);
}

/* Counts the types and labels whose survivors are not the model's. */
static int misses(const struct htally_recording *recording)
{
	int64_t left[TYPES + 1][LABELS] = { 0 };
	const struct htally_site *site, *slice;
	int wrong = 0;

	for (const struct object *at = objects; at < objects + OBJECTS; at++)
		if (at->address && (at->native || !at->young))
			left[at->type][at->label] += at->size;
	for (size_t i = 0; (site = htally_recording_site(recording, i)); i++)
		for (size_t n = 0; (slice = htally_site_slice(site, n)); n++)
			left[strtol(site->type, NULL, 10)]
			    [strtol(slice->label, NULL, 10)] -=
				(int64_t)htally_site_bytes(slice,
							   HTALLY_VIEW_SURVIVED)
					.value;
	for (int type = 0; type <= TYPES; type++)
		for (int label = 0; label < LABELS; label++)
			wrong += left[type][label] != 0;
	return wrong;
}

static struct htally_recording *open_file(void)
{
	struct htally_recording *recording;
	char err[200];

	if (htally_recording_open(path, HTALLY_LOAD_PROFILE, &recording, err,
				  sizeof(err)))
		tap_bail("%s", err);
	return recording;
}

static void against_the_model(const char *options)
{
	struct htally_recording *recording;
	struct rng rng = rng_new(1);
	int wrong = 0;

	start(options);
	htally_space_sampled(host.tally, host.space, HTALLY_SAMPLED_COLLECTED);
	for (uint64_t round = 0; round <= 6; round++) {
		if (round)
			collect(&rng);
		fill(&rng, round);
		drop_some(&rng, true);
		recording = open_file();
		wrong += misses(recording);
		if (round)
			wrong += htally_recording_survivors(recording)
					 ->collection != round;
		else
			wrong += !!htally_recording_survivors(recording);
		htally_recording_close(recording);
	}
	tap_eq(wrong, 0, "%s: each holder has the old, and malloc's the live",
	       options);
	host_stop(&host);
}

static void estimates(void)
{
	struct htally_gc_cycle cycle;

	start("sample-bytes=16K");
	for (int i = 0; i < 20000; i++)
		host_alloc(&host, 1000, 0);
	htally_mark_survivors(host.tally);
	check_near(host_sum(&host, NULL).survived_bytes, 20e6,
		   "with no collection, all survive");
	htally_gc_start(host.tally, &cycle, 0, 0);
	for (int i = 0; i < 20000; i++)
		host_alloc(&host, 1000, 0);
	htally_mark_survivors(host.tally);
	check_near(host_sum(&host, NULL).survived_objects, 20000,
		   "and none that are younger than its start");
	host_stop(&host);
}

static double survived(const char *type)
{
	struct htally_recording *recording = open_file();
	const double bytes = sum_sites(recording, type).survived_bytes.value;

	htally_recording_close(recording);
	return bytes;
}

static void die(void)
{
	raise(SIGKILL);
}

static int mark_twice(void *arg)
{
	(void)arg;
	start("sample-bytes=all");
	host_alloc(&host, 1000, 0);
	htally_mark_survivors(host.tally);
	host_alloc(&host, 500, 0);
	intrude(HTALLY_DELAY_MOMENT, 1, die);
	htally_mark_survivors(host.tally);
	return 0;
}

static void mark(void)
{
	htally_mark_survivors(host.tally);
}

static void interrupted(void)
{
	tap_ok(child_run(mark_twice, NULL) && survived(NULL) == 1000,
	       "a kill in mid-mark leaves the one before");
	start("sample-bytes=all");
	host_alloc(&host, 1000, 0);
	fake_clock_advance(&fake, SEC);
	intrude(HTALLY_DELAY_MOMENT, 1, mark);
	host_alloc(&host, 1 << 20, 0);
	host_alloc(&host, 1, 0);
	tap_ok(!passes_left && survived(NULL) == 1000 + (1 << 20),
	       "a mark that meets a look is left to it");
	host_stop(&host);
}

static void spares_are_kept(void)
{
	void *old;

	start("sample-bytes=all,max-sites=8");
	htally_free_note(host.tally, host_alloc(&host, 1 << 20, 0));
	for (uint32_t i = 1; i < 7; i++)
		host_churn(&host, 1, named(htally_type, i), 1);
	old = host_alloc(&host, 1000, htally_type(host.tally, "old"));
	htally_mark_survivors(host.tally);
	htally_free_note(host.tally, old);
	host_churn(&host, 1, htally_type(host.tally, "new"), 1);
	tap_ok(survived("old") == 1000, "a spare in the view keeps its stack");
	host_stop(&host);
}

/* Exits with 0 if it has the parent's reason, and no survivors. */
static int in_a_child(void *why)
{
	const struct htally_recording *recording = host_capture(&host);

	return strcmp(htally_recording_bias(recording), why) != 0 ||
	       htally_recording_survivors(recording);
}

static void bias(void)
{
	struct htally_recording *recording;
	char why[300];

	start("sample-bytes=all");
	host_alloc(&host, 100, 0);
	htally_alloc_note(&host.thread, NULL, 100, native, 0);
	htally_mark_survivors(host.tally);
	memset(why, 'a', 214);
	snprintf(why + 214, sizeof(why) - 214, "\xc3\xa9 and more");
	tap_ok(htally_mark_biased(host.tally, NULL) == -EINVAL &&
		       htally_mark_biased(host.tally, "") == -EINVAL &&
		       !htally_mark_biased(host.tally, why) &&
		       htally_mark_biased(host.tally, "other") == -EBUSY,
	       "a bias takes one reason");
	why[214] = '\0';
	recording = open_file();
	tap_str(htally_recording_bias(recording), why,
		"which is cut between characters");
	tap_ok(htally_recording_site(recording, 1)->biased,
	       "it is about every space");
	htally_recording_close(recording);
	htally_space_sampled(host.tally, host.space, HTALLY_SAMPLED_BIASED);
	recording = open_file();
	tap_ok(htally_recording_site(recording, 0)->biased &&
		       !htally_recording_site(recording, 1)->biased,
	       "or about those that have the flag");
	htally_recording_close(recording);
	tap_eq(child_run(in_a_child, why), 0, "a forked child keeps it");
	host_stop(&host);
}

int main(void)
{
	snprintf(path, sizeof(path), "survivors-%d.htr", getpid());
	htally_delay_hook = hook;
	against_the_model("sample-bytes=all");
	against_the_model("sample-bytes=all,record-grows=on");
	estimates();
	interrupted();
	spares_are_kept();
	bias();
	unlink(path);
	return tap_done();
}
