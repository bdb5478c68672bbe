// SPDX-License-Identifier: MIT
#include "tools/pages/pin-survey.h"

#include <math.h>

#include "hosts/preload/launch.h"
#include "stats/pins/windows.h"
#include "tools/explain/usage.h"
#include "tools/profile/exact.h"
#include "tools/profile/pool.h"
#include "tools/util/cli.h"

/* An object with more of them is sure to be seen, and has no weight. */
#define LARGE_WINDOWS_MAX 8

struct survey {
	struct pin_survey out;
	struct pin_places places;
	struct pin_totals seen;
	struct spread live_spread;
	struct spread *site_spreads; /* of their live bytes */
	uint64_t last_start;	     /* of an object */
	uint32_t last_site;
};

/* The first watched window from number @from on. */
static uint64_t next_watched(const struct htally_loaded_pins *loaded,
			     uint64_t from)
{
	const uint64_t size = loaded->window_size;

	return htally_window_next(from * size,
				  (uint32_t)__builtin_ctzll(loaded->one_in),
				  (uint32_t)size) /
	       size;
}

/* A large page with a weight is the few watched windows after its address. */
uint64_t pin_place(struct pin_places *places,
		   const struct htally_pin_page *page)
{
	const struct htally_loaded_pins *loaded = places->loaded;
	const uint64_t size = loaded->window_size;
	const uint64_t window = page->address / size;
	const uint64_t count =
		MIN_OF((page->size + size - 1) / size, LARGE_WINDOWS_MAX);

	if (page->weight == 1 && loaded->one_in > 1)
		return places->place;
	if (window < places->next && !page->large)
		return places->place;
	places->place += 1 + (next_watched(loaded, places->next) < window);
	places->windows++;
	places->next = window;
	for (uint64_t i = 0; i < count; i++)
		places->next = next_watched(loaded, places->next) + 1;
	return places->place;
}

static void find_head(struct survey *survey, const struct htally_pin_page *page)
{
	struct pin_survey *out = &survey->out;

	if (pin_page_is_sure(page) && page->piece_count &&
	    page->pieces[0].site == survey->last_site &&
	    page->address - survey->last_start <=
		    survey->places.loaded->window_size) {
		out->heads = cli_grow(out->heads, out->head_count,
				      sizeof(*out->heads));
		out->heads[out->head_count++] = survey->last_start;
	}
	for (uint32_t i = 0; i < page->piece_count; i++) {
		if (!page->pieces[i].starts)
			continue;
		survey->last_start = page->address + page->pieces[i].offset;
		survey->last_site = page->pieces[i].site;
	}
}

static void survey_page(const struct htally_pin_page *page, void *arg)
{
	const double live = (double)htally_pin_page_live(page);
	const double weight = (double)page->weight;
	struct survey *survey = arg;
	const uint64_t place = pin_place(&survey->places, page);

	find_head(survey, page);
	spread_add(&survey->live_spread, place, page->weight, live);
	for (uint32_t i = 0; i < page->piece_count; i++)
		spread_add(&survey->site_spreads[page->pieces[i].site], place,
			   page->weight, (double)page->pieces[i].size);
	survey->seen.live += weight * live;
	*(live ? &survey->seen.waste : &survey->seen.empty) +=
		weight * ((double)page->size - live);
}

/* The most that can be live. Sets pins->counted if it is just that much. */
static double read_counters(struct pins *pins,
			    const struct htally_recording *recording)
{
	const struct heap_query query = { .view = HTALLY_VIEW_LIVE };
	bool any = false, same = true;
	struct exact exact;
	double bytes = 0;

	exact_read(&exact, recording, &query);
	for (uint32_t id = 0; id < recording->name_count; id++) {
		struct pool pool;

		exact_rule(&exact, id, &pool);
		if (pool.rule == POOL_PLAIN || exact_is_inner(&exact, id))
			continue;
		any = true;
		same &= pool.rule == POOL_SCALED;
		bytes += pool.exact;
	}
	exact_free(&exact);
	pins->counted = any && same ? bytes : INFINITY;
	return any ? bytes : INFINITY;
}

/* The windows are always up to date, but the account may be of an earlier heap. */
static bool take_account(struct pins *pins, struct pin_totals *totals)
{
	struct page_sample *sample = &pins->by_function.sample;
	const uint64_t *parts = pins->account.parts;
	const struct pin_totals given = { (double)parts[ACCOUNT_LIVE],
					  (double)parts[ACCOUNT_PINNED],
					  (double)parts[ACCOUNT_KEPT] };

	if (!pins->has_account || pins->account.split != ACCOUNT_SPLIT_ALL ||
	    !account_agree(given.waste, totals->waste) ||
	    !(account_agree(given.live, totals->live) ||
	      (isfinite(pins->counted) &&
	       account_agree(given.live, pins->counted))))
		return false;
	*totals = given;
	sample->live_is_exact = given.live == pins->counted;
	sample->most_unused = given.waste + given.empty;
	sample->unused_is_exact = true;
	return true;
}

/* The counters include what is not resident, so they may be far above. */
static struct pin_totals settle(struct pins *pins, const struct survey *survey,
				const struct htally_recording *recording)
{
	struct page_sample *sample = &pins->by_function.sample;
	const double most_live = read_counters(pins, recording);
	const double rss =
		MAX_OF(pins->has_account ? (double)pins->account.rss : 0,
		       (double)usage_gauge(recording, LAUNCH_GAUGE_RSS));
	struct pin_totals totals = survey->seen;
	double unused;

	if (take_account(pins, &totals))
		return totals;
	sample->live_is_exact =
		pins->counted <=
		spread_range(&survey->live_spread, sample->window_bytes).high;
	totals.live = sample->live_is_exact ? pins->counted :
					      MIN_OF(totals.live, most_live);
	unused = totals.waste + totals.empty;
	if (rss > 0 && totals.live + unused > rss &&
	    !account_agree(totals.live + unused, rss))
		pins->lowered_to = rss;
	/* Only where residency was not read can that be more than RSS. */
	if (rss > 0 && totals.live > rss) {
		totals.live = MAX_OF(rss - unused, 0);
		sample->live_is_exact = false;
	}
	sample->most_unused = rss > 0 ? rss - totals.live : INFINITY;
	/* It is empty pages that an allocator gives back. */
	totals.waste = MIN_OF(totals.waste, sample->most_unused);
	totals.empty = MIN_OF(totals.empty, sample->most_unused - totals.waste);
	return totals;
}

/* As for sampled bytes: the coarsest estimates take most of the correction. */
static double *scale_sites(const struct survey *survey, size_t count,
			   double live)
{
	const struct pool pool = { .rule = POOL_SCALED, .exact = live };
	struct share *shares = cli_resize(NULL, count + 1, sizeof(*shares));
	double *scales = cli_resize(NULL, count + 1, sizeof(*scales));

	for (size_t i = 0; i < count; i++) {
		const struct spread *spread = &survey->site_spreads[i];

		shares[i] = (struct share){
			.bytes = spread->sum,
			.objects = 1,
			.weight = spread_variance(spread) /
				  MAX_OF(spread->sum, 1),
			.ratio = 1,
		};
	}
	pool_scale(&pool, shares, count, 0);
	for (size_t i = 0; i < count; i++)
		scales[i] = shares[i].objects;
	free(shares);
	return scales;
}

struct pin_survey pins_survey(struct pins *pins, const struct target *target)
{
	const size_t sites = pins->loaded->site_count;
	struct survey survey = {
		.places.loaded = pins->loaded,
		.site_spreads =
			cli_resize(NULL, sites + 1, sizeof(struct spread)),
	};
	struct pin_survey *out = &survey.out;

	memset(survey.site_spreads, 0, sites * sizeof(struct spread));
	/* First: it renews what is known to be resident. */
	pins->has_account = account_read(&pins->account, target);
	htally_pins_visit(pins->loaded, survey_page, &survey);
	pins->windows = survey.places.windows;
	out->totals = settle(pins, &survey, target->recording);
	out->live_scales = scale_sites(&survey, sites, out->totals.live);
	out->waste_scale = out->totals.waste / MAX_OF(survey.seen.waste, 1);
	free(survey.site_spreads);
	return *out;
}

void pin_survey_free(struct pin_survey *survey)
{
	free(survey->live_scales);
	free(survey->heads);
}
