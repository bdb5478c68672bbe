// SPDX-License-Identifier: MIT
/* Labels' slices against a model, and what happens when their room runs out. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/sampler/alloc/host.h"

#define LABELS 40
#define TYPES 30
#define OBJECTS 2000
#define OVERFLOWED LABELS

/* By label, with 0 for none and one more for the overflow; then by view. */
struct sums {
	double bytes[LABELS + 1][HTALLY_VIEWS];
	double objects[LABELS + 1][HTALLY_VIEWS];
	double freed[LABELS + 1];
};

static uint32_t numbered(struct host *host,
			 uint32_t (*fn)(struct htally *, const char *),
			 uint32_t number)
{
	char name[16];

	snprintf(name, sizeof(name), "%.0u", number);
	return fn(host->tally, name);
}

static void change(struct sums *sums, uint32_t label, enum htally_view view,
		   double bytes)
{
	sums->bytes[label][view] += bytes;
	sums->objects[label][view] += bytes > 0 ? 1 : -1;
}

/* A type stands for a stack. Objects are freed under other labels than their own. */
static void play(struct host *host, bool labelled, struct sums *truth)
{
	static struct {
		void *address;
		uint32_t size, label;
	} objects[OBJECTS];
	struct rng rng = rng_new(3);
	double live = 0, peak = 0;

	memset(objects, 0, sizeof(objects));
	for (int step = 0; step < 10 * OBJECTS; step++) {
		const uint32_t label = rng_below(&rng, LABELS);
		__typeof__(*objects) *object =
			&objects[rng_below(&rng, OBJECTS)];

		if (labelled)
			htally_thread_set_label(
				&host->thread,
				numbered(host, htally_label, label));
		if (object->address) {
			htally_free_note(host->tally, object->address);
			change(truth, object->label, HTALLY_VIEW_LIVE,
			       -(double)object->size);
			truth->freed[object->label]++;
			live -= object->size;
			object->address = NULL;
			continue;
		}
		object->size = 1 + rng_below(&rng, 1000);
		object->label = label;
		object->address =
			host_alloc(host, object->size,
				   numbered(host, htally_type,
					    1 + rng_below(&rng, TYPES)));
		change(truth, label, HTALLY_VIEW_LIVE, object->size);
		change(truth, label, HTALLY_VIEW_ALLOCATED, object->size);
		live += object->size;
		for (int i = 0; live > peak && i < LABELS; i++) {
			truth->bytes[i][HTALLY_VIEW_PEAK] =
				truth->bytes[i][HTALLY_VIEW_LIVE];
			truth->objects[i][HTALLY_VIEW_PEAK] =
				truth->objects[i][HTALLY_VIEW_LIVE];
		}
		peak = live > peak ? live : peak;
	}
}

static void add_slice(struct sums *sums, const struct htally_site *slice)
{
	const long label = strcmp(slice->label, "[overflow]") ?
				   strtol(slice->label, NULL, 10) :
				   OVERFLOWED;

	for (int view = 0; view < HTALLY_VIEWS; view++) {
		sums->bytes[label][view] += slice->bytes[view].value;
		sums->objects[label][view] += slice->objects[view].value;
	}
	for (int i = 0; i < HTALLY_LIFETIME_CLASSES; i++)
		sums->freed[label] += slice->lifetimes[i];
}

static struct sums sum_slices(struct host *host)
{
	struct htally_recording *recording = host_capture(host);
	const struct htally_site *site, *slice;
	struct sums sums = { 0 };

	for (size_t i = 0; (site = htally_recording_site(recording, i)); i++)
		for (size_t n = 0; (slice = htally_site_slice(site, n)); n++)
			add_slice(&sums, slice);
	htally_recording_close(recording);
	return sums;
}

/* Counts the figures of real labels that are above the truth, and below it. */
static void compare(const struct sums *got, const struct sums *truth,
		    int *above, int *below)
{
	*above = *below = 0;
	for (int label = 0; label < LABELS; label++) {
		for (int view = 0; view < HTALLY_VIEWS; view++) {
			*above += got->bytes[label][view] >
				  truth->bytes[label][view];
			*above += got->objects[label][view] >
				  truth->objects[label][view];
			*below += got->bytes[label][view] <
				  truth->bytes[label][view];
			*below += got->objects[label][view] <
				  truth->objects[label][view];
		}
		*above += got->freed[label] > truth->freed[label];
		*below += got->freed[label] < truth->freed[label];
	}
}

static double total(const struct sums *sums, enum htally_view view)
{
	double bytes = 0;

	for (int label = 0; label <= LABELS; label++)
		bytes += sums->bytes[label][view];
	return bytes;
}

static bool same_sites(struct host *a, struct host *b)
{
	struct htally_recording *ours = host_capture(a),
				*theirs = host_capture(b);
	const struct htally_site *one, *other;
	bool same = true;

	for (size_t i = 0; same; i++) {
		one = htally_recording_site(ours, i);
		other = htally_recording_site(theirs, i);
		if (!one || !other)
			break;
		same = !strcmp(one->type, other->type) &&
		       one->samples == other->samples;
		for (int view = 0; view < HTALLY_VIEWS; view++)
			same &= one->bytes[view].value ==
				other->bytes[view].value;
	}
	same &= !one && !other;
	htally_recording_close(ours);
	htally_recording_close(theirs);
	return same;
}

static void slices_match_the_model(const char *limit, bool whole)
{
	struct sums truth = { 0 }, unused = { 0 }, got;
	struct host host, plain;
	int above, below, wrong = 0;
	char options[100];

	snprintf(options, sizeof(options), "sample-bytes=all,%s", limit);
	host_start(&host, NULL, options);
	host_start(&plain, NULL, options);
	play(&host, true, &truth);
	play(&plain, false, &unused);
	got = sum_slices(&host);
	compare(&got, &truth, &above, &below);
	for (int view = 0; view < HTALLY_VIEWS; view++)
		wrong += total(&got, view) != total(&truth, view);
	tap_ok(!above && !wrong,
	       "%s: no label has another's bytes, and all add up", limit);
	tap_ok(!below == whole &&
		       !got.bytes[OVERFLOWED][HTALLY_VIEW_ALLOCATED] == whole,
	       "%s: %s", limit,
	       whole ? "each has all of its own" :
		       "the rest is under [overflow]");
	tap_ok(!fixture_stat(host.tally, HTALLY_STAT_LABELS_LOST) == whole,
	       "%s: a loss is counted if there is one", limit);
	tap_ok(same_sites(&host, &plain) &&
		       !fixture_stat(host.tally, HTALLY_STAT_STRINGS_LOST),
	       "%s: the sites are as they would be with no labels", limit);
	host_stop(&host);
	host_stop(&plain);
}

static void names_are_bounded(void)
{
	struct htally *tally = fixture_new(NULL, "max-labels=3");
	const uint32_t first = htally_label(tally, "first");
	char name[300] = { 0 };

	memset(name, 'x', sizeof(name) - 1);
	tap_ok(!htally_label(tally, "") && !htally_label(tally, NULL),
	       "an empty name is no label");
	tap_eq(htally_label_n(tally, "firstborn", 5), first,
	       "a name may have a length");
	tap_ok(htally_label(tally, name) == htally_label_n(tally, name, 255) &&
		       htally_label(tally, name) !=
			       htally_label_n(tally, name, 254),
	       "255 bytes tell names apart");
	tap_eq(htally_label(tally, "fourth"), HTALLY_LABEL_OVERFLOW,
	       "one too many overflows");
	tap_eq(htally_label(tally, "first"), first,
	       "and the others keep their numbers");
	for (int i = 0; i < SCALED(400000); i++) {
		snprintf(name, sizeof(name), "request %d", i);
		htally_label(tally, name);
	}
	tap_ok(htally_type(tally, name), "names that overflow take no room");
	htally_destroy(tally);
}

static uint32_t labeller(struct htally *tally, void *name)
{
	return htally_label(tally, name);
}

static void keep_label(const struct htally_sampled_alloc *sample, void *out)
{
	*(const char **)out = sample->label_name;
}

static const char *label_of_sample(struct host *host, uint32_t label,
				   const char **seen)
{
	htally_thread_set_label(&host->thread, label);
	host_alloc(host, 8, 0);
	return *seen;
}

static void callbacks_get_the_label(void)
{
	const char *seen = NULL;
	struct host host;
	uint32_t own;

	host_start(&host, NULL, "sample-bytes=all,profile=off");
	tap_require(!htally_alloc_callback_add(host.tally, HTALLY_STREAM_ALL,
					       keep_label, &seen, NULL));
	own = htally_label(host.tally, "own");
	tap_str(label_of_sample(&host, 0, &seen), "",
		"a thread starts with none");
	tap_str(label_of_sample(&host, own + 1, &seen), "[overflow]",
		"a made-up number is no label's");
	tap_eq(htally_labeller_set(host.tally, NULL, NULL), -EINVAL,
	       "a labeller is a function");
	tap_require(!htally_labeller_set(host.tally, labeller, "given"));
	tap_eq(htally_labeller_set(host.tally, labeller, "other"), -EBUSY,
	       "and there is one");
	tap_str(label_of_sample(&host, 0, &seen), "given",
		"it labels a thread that has none");
	tap_str(label_of_sample(&host, own, &seen), "own", "but no other");
	tap_eq(htally_thread_set_label(&host.thread, 0), own,
	       "the label before is returned");
	host_stop(&host);
}

/* The room is just enough for one run, so the child must reuse its parent's. */
static void a_child_starts_empty(void)
{
	struct sums truth = { 0 }, got;
	struct host host;
	char dir[] = "/tmp/heaptally-labels-XXXXXX", options[100];
	int above, below, status;

	tap_require(mkdtemp(dir));
	snprintf(options, sizeof(options),
		 "sample-bytes=all,string-space=1M,record=%s/r.htr", dir);
	host_start(&host, NULL, options);
	play(&host, true, &truth);
	if (!fork()) {
		truth = (struct sums){ 0 };
		play(&host, true, &truth);
		got = sum_slices(&host);
		compare(&got, &truth, &above, &below);
		_exit(above || below);
	}
	tap_ok(wait(&status) > 0 && !status,
	       "a child has its own slices, and its parent's labels");
	got = sum_slices(&host);
	compare(&got, &truth, &above, &below);
	tap_ok(!above && !below, "and leaves its parent's alone");
	unlink(htally_recording_path(host.tally));
	rmdir(dir);
	host_stop(&host);
}

int main(void)
{
	slices_match_the_model("max-labels=39", true);
	slices_match_the_model("max-labels=20", false);
	slices_match_the_model("string-space=256K", false);
	slices_match_the_model("string-space=8K", false);
	slices_match_the_model("max-sites=16", true);
	names_are_bounded();
	callbacks_get_the_label();
	a_child_starts_empty();
	return tap_done();
}
