// SPDX-License-Identifier: MIT
/* Resized objects, against a model of what is live and what has been added. */
#include <math.h>

#include "tests/sampler/alloc/host.h"

#define OBJECTS 400
#define STEPS 4000
/* A tiny object stands for so many that a few trials could not show the variance. */
#define SIZE_LEAST 2000
#define SIZE_LIMIT 40000

enum figure {
	LIVE_BYTES,
	LIVE_OBJECTS,
	ADDED_BYTES,
	ADDED_OBJECTS,
	FIGURES
};

static const char *const figure_names[FIGURES] = { "live bytes", "live objects",
						   "allocated bytes",
						   "allocated objects" };

/* The code that last touched an object holds it. A type stands for that code. */
enum hand {
	MAKER,
	GROWER,
	SHRINKER,
	HANDS
};

static const char *const hand_names[HANDS] = { "maker", "grower", "shrinker" };

struct object {
	void *address;
	size_t size;
	enum hand hand;
};

static void resize(struct host *host, struct object *object, size_t size,
		   bool moves)
{
	const enum hand hand = !object->size	   ? MAKER :
			       size > object->size ? GROWER :
						     SHRINKER;
	struct htally_allocation now = {
		.address = object->address,
		.size = size,
		.purpose = host->purpose,
		.type = htally_type(host->tally, hand_names[hand]),
	};

	if (moves || !object->size)
		now.address = (void *)(host->next += 16);
	htally_count_resize(host->purpose, object->size, size);
	htally_resize_note(&host->thread, object->address, object->size, &now);
	*object = (struct object){ now.address, size, hand };
}

/* Always the same script. Returns the truth, by hand and figure. */
static void play(struct host *host, bool shifting, double truth[HANDS][FIGURES])
{
	struct object objects[OBJECTS] = { 0 };
	struct rng rng = rng_new(7);

	for (int step = 0; step < STEPS; step++) {
		struct object *object = &objects[rng_below(&rng, OBJECTS)];
		const size_t before = object->size;
		const size_t size =
			rng_below(&rng, 8) ?
				SIZE_LEAST + rng_below(&rng, SIZE_LIMIT) /
						     (1 + rng_below(&rng, 4)) :
				0;

		if (shifting)
			htally_set_sample_bytes(host->tally, HTALLY_STREAM_ALL,
						step % 3 ? 8000 : 30000);
		resize(host, object, size, rng_below(&rng, 2));
		if (size > before)
			truth[object->hand][ADDED_BYTES] +=
				(double)(size - before);
		truth[MAKER][ADDED_OBJECTS] += size && !before;
	}
	for (int i = 0; i < OBJECTS; i++) {
		truth[objects[i].hand][LIVE_BYTES] += (double)objects[i].size;
		truth[objects[i].hand][LIVE_OBJECTS] += objects[i].size > 0;
	}
}

static struct htally_estimate figure_of(const struct htally_site *site,
					enum figure figure)
{
	const enum htally_view view =
		figure < ADDED_BYTES ? HTALLY_VIEW_LIVE : HTALLY_VIEW_ALLOCATED;

	return figure == LIVE_BYTES || figure == ADDED_BYTES ?
		       site->bytes[view] :
		       site->objects[view];
}

static void every_sample_is_exact(void)
{
	double truth[HANDS][FIGURES] = { 0 }, ended = 0;
	struct htally_site all;
	struct host host;

	host_start(&host, NULL, "sample-bytes=all");
	play(&host, false, truth);
	for (int hand = 0; hand < HANDS; hand++) {
		const struct htally_site sum =
			host_sum(&host, hand_names[hand]);

		for (int figure = 0; figure < FIGURES; figure++)
			tap_eq((int64_t)figure_of(&sum, figure).value,
			       (int64_t)truth[hand][figure], "the %s's %s",
			       hand_names[hand], figure_names[figure]);
	}
	all = host_sum(&host, NULL);
	tap_eq((int64_t)all.bytes[HTALLY_VIEW_ALLOCATED].value,
	       (int64_t)fixture_row(host.tally, host.purpose).added,
	       "allocated bytes are the counters'");
	for (int i = 0; i < HTALLY_LIFETIME_CLASSES; i++)
		ended += all.lifetimes[i];
	tap_eq((int64_t)ended,
	       (int64_t)(truth[MAKER][ADDED_OBJECTS] -
			 truth[MAKER][LIVE_OBJECTS]),
	       "an object has one lifetime, however often it is resized");
	host_stop(&host);
}

struct trials {
	double errors, squares, variances;
	int covered;
};

static void add_trial(struct trials *trials, struct htally_estimate estimate,
		      double truth)
{
	double low, high;

	htally_estimate_interval(estimate, &low, &high);
	trials->errors += estimate.value - truth;
	trials->squares += pow(estimate.value - truth, 2);
	trials->variances += estimate.variance;
	trials->covered += low <= truth && truth <= high;
}

static void check_trials(const struct trials *trials, int count,
			 const char *what, enum hand hand, enum figure figure)
{
	const double deviations = trials->errors / sqrt(trials->squares);
	const double ratio = trials->variances / trials->squares;
	const bool bytes = figure == LIVE_BYTES || figure == ADDED_BYTES;

	tap_ok(fabs(deviations) < 4 && fabs(log(ratio)) < 6 / sqrt(count) &&
		       (!bytes ||
			trials->covered > count * (0.95 - 1 / sqrt(count))),
	       "%s, the %s's %s: off by %.1f deviations, variance %.2f of the truth, %d of %d covered",
	       what, hand_names[hand], figure_names[figure], deviations, ratio,
	       trials->covered, count);
}

static void estimates_are_unbiased(bool shifting)
{
	const int count = SCALED(300);
	struct trials trials[HANDS][FIGURES] = { 0 };

	for (int trial = 0; trial < count; trial++) {
		double truth[HANDS][FIGURES] = { 0 };
		struct host host;

		host_start(&host, NULL,
			   "sample-bytes=16K,max-sites=64,max-live=1024");
		play(&host, shifting, truth);
		for (int hand = 0; hand < HANDS; hand++) {
			const struct htally_site sum =
				host_sum(&host, hand_names[hand]);

			for (int figure = 0; figure < FIGURES; figure++)
				add_trial(&trials[hand][figure],
					  figure_of(&sum, figure),
					  truth[hand][figure]);
		}
		host_stop(&host);
	}
	for (int hand = 0; hand < HANDS; hand++)
		for (int figure = 0; figure < FIGURES; figure++)
			if (trials[hand][figure].squares > 0)
				check_trials(&trials[hand][figure], count,
					     shifting ? "a shifting distance" :
							"16 KiB",
					     hand, figure);
}

static void a_buffer_grows(const char *options, double tolerance)
{
	const double end = 4 << 20;
	struct object buffer = { 0 };
	struct htally_site sum;
	struct host host;

	host_start(&host, NULL, options);
	while ((double)buffer.size < end)
		resize(&host, &buffer, buffer.size + 4096, buffer.size % 3);
	sum = host_sum(&host, NULL);
	for (int view = 0; view < HTALLY_VIEWS; view++)
		tap_ok(fabs(sum.bytes[view].value / end - 1) <= tolerance,
		       "%s: a buffer that grew to 4 MiB has %.0f bytes in view %d",
		       options, sum.bytes[view].value, view);
	host_stop(&host);
}

static void add_weight(const struct htally_sampled_alloc *sample, void *arg)
{
	double *sums = arg;

	sums[0] += sample->weight_bytes;
	sums[1] += sample->weight_objects;
	sums[2] = (double)sample->old_size;
}

static void callbacks_get_the_growth(void)
{
	struct object object = { 0 };
	double sums[3] = { 0 };
	struct host host;

	host_start(&host, NULL, "sample-bytes=all");
	tap_require(!htally_alloc_callback_add(host.tally, HTALLY_STREAM_ALL,
					       add_weight, sums, NULL));
	resize(&host, &object, 100, false);
	resize(&host, &object, 300, true);
	resize(&host, &object, 50, false);
	tap_ok(sums[0] == 300 && sums[1] == 1 && sums[2] == 300,
	       "callbacks' weights add up to the allocated view");
	host_stop(&host);
}

int main(void)
{
	every_sample_is_exact();
	a_buffer_grows("sample-bytes=all", 0);
	a_buffer_grows("sample-bytes=on", 0.1);
	callbacks_get_the_growth();
	estimates_are_unbiased(false);
	estimates_are_unbiased(true);
	return tap_done();
}
