// SPDX-License-Identifier: MIT
/*
 * The 95% intervals of pins must hold the truth about that often, however the
 * heap is laid out. Model heaps go through the library and the whole analysis.
 */
#include <heaptally/pins.h>
#include <math.h>
#include <string.h>

#include "lib/vm.h"
#include "stats/pins/windows.h"
#include "tests/lib/fixture.h"
#include "tests/lib/rng.h"
#include "tools/pages/pins.h"

#define TRIALS 200
/* True 95% intervals cover fewer once in a thousand runs. */
#define COVERED_MIN 180
#define BIG_PAGES 20
#define SURE_SIZE (UINT64_C(64) << 20)

enum layout {
	REGULAR,
	RANDOM,
	CLUSTERED,
	PERIODIC,
	RARE,
	UNEVEN,
	BIG,
	LAYOUTS
};
enum {
	WASTE,
	LIVE,
	OBJECTS,
	HEAP_WASTE,
	HEAP_EMPTY,
	FIGURES
};

static const char *const layouts[LAYOUTS] = {
	"regular", "random", "clustered",   "periodic",
	"rare",	   "uneven", "big objects",
};
static const char *const figures[FIGURES] = {
	"a function's waste", "its live bytes", "its objects",
	"all waste",	      "empty pages",
};

struct trial {
	enum layout layout;
	struct rng rng;
	struct htally *tally;
	struct htally_thread thread;
	struct htally_windows windows;
	struct htally_purpose *purpose; /* if the host counts its objects */
	double counted, all_live, sure_live;
	const char *function;
	uint64_t page_size;
	uint64_t pages, period, stretch;
	bool inside;
	double truth[FIGURES];
};

static void walk(struct htally_walk *frames, void *arg)
{
	const struct trial *trial = arg;

	htally_walk_frame(frames, trial->function, "model.c", 1);
}

static const void *object_at(uint64_t address)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (const void *)(uintptr_t)address;
}

static void add(struct trial *trial, const char *function, uint64_t address,
		uint64_t size, bool lives)
{
	const void *object = object_at(address);

	if (trial->purpose && lives) {
		htally_count_alloc(trial->purpose, size);
		trial->counted += (double)size;
	}
	if (!htally_pins_meet(&trial->windows, object, size))
		return;
	trial->function = function;
	tap_require(htally_pins_add(&trial->thread, object, size, NULL));
	if (!lives)
		htally_pins_remove(trial->tally, object, size);
}

/* How many survivors page number @page has. */
static uint64_t survivors(struct trial *trial, uint64_t page)
{
	struct rng *rng = &trial->rng;

	switch (trial->layout) {
	case REGULAR:
		return page > trial->pages / 4 && page % 2;
	case RANDOM:
	case BIG:
		return rng_below(rng, 3) == 0;
	case CLUSTERED:
		if (!trial->stretch--) {
			trial->stretch = rng_below(rng, trial->period);
			trial->inside = !trial->inside;
		}
		return trial->inside;
	case PERIODIC:
		return page % trial->period < trial->period / 3;
	case RARE:
		return rng_below(rng, trial->pages / 100) == 0;
	default:
		return rng_below(rng, 20) ? rng_below(rng, 2) :
					    rng_below(rng, 20);
	}
}

/* A page has some survivors, or is empty, or is full. */
static void fill(struct trial *trial)
{
	const uint64_t size = trial->page_size;
	const uint64_t base = (1 + rng_below(&trial->rng, 1 << 26)) * size;
	double *truth = trial->truth;

	for (uint64_t page = 0; page < trial->pages; page++) {
		const uint64_t address = base + page * size;
		const uint64_t count = survivors(trial, page);

		for (uint64_t i = 0; i < count; i++)
			add(trial, "keep", address + 64 * i, 48, true);
		truth[OBJECTS] += (double)count;
		truth[LIVE] += (double)(48 * count);
		truth[WASTE] += count ? (double)(size - 48 * count) : 0;
		if (count)
			continue;
		if (trial->layout == BIG) {
			add(trial, "buffer", address, BIG_PAGES * size, true);
			page += BIG_PAGES - 1;
		} else if (page < trial->pages / 8) {
			add(trial, "table", address, size - 64, true);
			truth[HEAP_WASTE] += 64;
		} else {
			add(trial, "scratch", address, size, false);
			truth[HEAP_EMPTY] += (double)size;
		}
	}
	truth[HEAP_WASTE] += truth[WASTE];
}

/* False if the function was not seen, and so has no figures. */
static bool estimate(struct trial *trial, struct symbols *symbols,
		     struct page_estimate *got)
{
	struct target target = { .fd = -1 };
	const struct analysis *analysis;
	struct profile profile;
	struct pins pins;
	bool seen = false;

	tap_require(!htally_recording_capture(trial->tally, PINS_LOAD,
					      &target.recording, NULL, 0));
	/* The model's addresses are not mapped, so nobody must look at them. */
	target.recording->host.state = HTALLY_HOST_EXITED;
	profile_init(&profile, symbols, target.recording, 0);
	pins_read(&pins, &target, &profile, NULL, NULL);
	analysis = &pins.by_function;
	got[HEAP_WASTE] = analysis_estimate(analysis, NULL, FIGURE_WASTE);
	got[HEAP_EMPTY] = analysis_empty(analysis);
	for (size_t i = 0; i < analysis->type_count; i++) {
		const struct page_type *type = &analysis->types[i];
		const double live =
			analysis_estimate(analysis, type, FIGURE_LIVE).value;

		trial->all_live += live;
		if (!strcmp(type->name, "sure"))
			trial->sure_live = live;
		if (strcmp(type->name, "keep") != 0)
			continue;
		seen = true;
		got[WASTE] =
			analysis_estimate(analysis, type, FIGURE_SPARSE_WASTE);
		got[LIVE] = analysis_estimate(analysis, type, FIGURE_LIVE);
		got[OBJECTS] =
			analysis_estimate(analysis, type, FIGURE_OBJECTS);
	}
	pins_free(&pins);
	profile_exit(&profile);
	htally_recording_close(target.recording);
	return seen;
}

static void start(struct trial *trial, enum layout layout, uint64_t number)
{
	*trial = (struct trial){
		.layout = layout,
		.rng = rng_new((uint64_t)layout * TRIALS + number),
		.page_size = htally_vm_page(),
		.tally = fixture_new(NULL, "sample-bytes=on,unwind=off,"
					   "budget=off,pins=32"),
	};
	trial->pages = 8000 + rng_below(&trial->rng, 24000);
	trial->period = 6 + rng_below(&trial->rng, 1500);
	tap_require(htally_pins_windows(trial->tally, &trial->windows));
	htally_thread_init_bare(&trial->thread, trial->tally);
	htally_thread_set_walker(&trial->thread, walk, trial);
}

static void check_layout(enum layout layout, struct symbols *symbols)
{
	uint32_t missed[FIGURES] = { 0 }, seen = 0;
	double width = 0, bias = 0, sums[FIGURES] = { 0 },
	       truths[FIGURES] = { 0 };

	for (uint64_t i = 0; i < TRIALS; i++) {
		struct page_estimate got[FIGURES] = { 0 };
		struct trial trial;
		bool named;

		start(&trial, layout, i);
		fill(&trial);
		named = estimate(&trial, symbols, got);
		htally_destroy(trial.tally);
		for (int at = named ? 0 : HEAP_WASTE; at < FIGURES; at++)
			missed[at] += trial.truth[at] < got[at].low ||
				      trial.truth[at] > got[at].high;
		for (int at = 0; at < FIGURES; at++) {
			sums[at] += got[at].value;
			truths[at] += trial.truth[at];
		}
		seen += named;
		if (named)
			width += (got[WASTE].high - got[WASTE].low) /
				 trial.truth[WASTE];
	}
	for (int at = 0; at < FIGURES; at++)
		tap_ok(missed[at] <= TRIALS - COVERED_MIN && seen > TRIALS / 2,
		       "%s: %s is missed by %u of %d", layouts[layout],
		       figures[at], missed[at], TRIALS);
	for (int at = 0; at < FIGURES; at++)
		if (truths[at] > 0)
			bias = MAX_OF(bias, fabs(sums[at] / truths[at] - 1));
	tap_ok(bias < (layout == RARE ? 0.2 : 0.1),
	       "%s: on average, none is off by more than %.1f%%",
	       layouts[layout], 100 * bias);
	tap_diag("intervals of waste are %.1f%% wide", 100 * width / seen);
	/* Independent draws of so many windows would give about 36%. */
	if (layout == REGULAR)
		tap_ok(width / seen < 0.15,
		       "an even heap has narrow intervals");
}

/* Its two end windows are not watched, so all that is seen of it is certain. */
static void add_sure(struct trial *trial, uint64_t window)
{
	uint64_t at = UINT64_C(1) << 44;

	while (htally_pins_meet(&trial->windows, object_at(at), 1) ||
	       htally_pins_meet(&trial->windows,
				object_at(at + SURE_SIZE + window), 1))
		at += window;
	add(trial, "sure", at, SURE_SIZE + 2 * window, true);
}

/* Scaling to the counters must not spoil what was seen for certain. */
static void check_scaling(struct symbols *symbols)
{
	double sum_error = 0, sure_error = 0;

	for (uint64_t i = 0; i < TRIALS / 10; i++) {
		struct page_estimate got[FIGURES];
		struct htally_space *space;
		struct trial trial;

		start(&trial, UNEVEN, i);
		space = fixture_space(trial.tally, "heap", 1);
		tap_require(!htally_space_sampled(trial.tally, space,
						  HTALLY_SAMPLED_LIVE));
		trial.purpose = fixture_purpose(space, "objects");
		fill(&trial);
		add_sure(&trial, MAX_OF(trial.page_size, HTALLY_WINDOW_MIN));
		tap_require(estimate(&trial, symbols, got));
		htally_destroy(trial.tally);
		sum_error =
			MAX_OF(sum_error, fabs(trial.all_live - trial.counted));
		sure_error = MAX_OF(sure_error,
				    fabs(trial.sure_live - (double)SURE_SIZE));
	}
	tap_ok(sum_error < 64, "functions add up to the counters: %.0f B off",
	       sum_error);
	tap_ok(sure_error < 64, "what is sure is not scaled: %.0f B off",
	       sure_error);
}

int main(void)
{
	struct symbols *symbols = symbols_new();

	for (int layout = 0; layout < LAYOUTS; layout++)
		check_layout((enum layout)layout, symbols);
	check_scaling(symbols);
	symbols_free(symbols);
	return tap_done();
}
