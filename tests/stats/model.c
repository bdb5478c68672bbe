// SPDX-License-Identifier: MIT
/* Random names, counts and samples, against an array of plain totals. */
#include <stdio.h>
#include <string.h>

#include "tests/lib/fixture.h"
#include "tests/lib/rng.h"

#define MAX_ENTRIES 48
#define RUNS 40
#define STEPS 1500

struct entry {
	struct htally_row want;
	struct entry *space; /* NULL for a gauge */
	char name[16];
	void *handle;
	bool rose;
	bool seen; /* its id is known */
};

struct model {
	struct htally *tally;
	struct rng rng;
	struct entry entries[MAX_ENTRIES];
	int count;
};

static struct entry *pick(struct model *model)
{
	return &model->entries[rng_below(&model->rng, model->count)];
}

static void add_entry(struct model *model, enum htally_row_kind kind)
{
	struct entry *space = model->count ? pick(model)->space : NULL;
	struct entry *entry = &model->entries[model->count];
	uint64_t unit = 1;

	if (model->count == MAX_ENTRIES)
		return;
	if (!space)
		space = &model->entries[0];
	snprintf(entry->name, sizeof(entry->name), "n%d", 99 - model->count++);
	if (kind == HTALLY_ROW_MAPPED) {
		unit = 1 + rng_below(&model->rng, 8192);
		entry->handle = fixture_space(model->tally, entry->name, unit);
		space = entry;
	} else if (kind == HTALLY_ROW_GAUGE) {
		entry->handle = fixture_gauge(model->tally, entry->name);
		space = NULL;
	} else {
		unit = space->want.unit_bytes;
		if (kind == HTALLY_ROW_SOURCE)
			entry->handle =
				fixture_source(space->handle, entry->name);
		else
			entry->handle =
				fixture_purpose(space->handle, entry->name);
	}
	entry->space = space;
	entry->want = (struct htally_row){
		.kind = kind,
		.space = space ? space->name : "",
		.name = space == entry ? "total" : entry->name,
		.unit_bytes = unit,
	};
}

static void apply(struct entry *entry, bool add, uint64_t units, uint64_t calls)
{
	struct htally_row *want = &entry->want;

	/* The first unmap of a page or more since a map looks at the peak. */
	if (want->kind != HTALLY_ROW_PURPOSE && add) {
		entry->rose = true;
	} else if (entry->rose && units * want->unit_bytes >= 4096) {
		entry->rose = false;
		if (want->live > want->peak)
			want->peak = want->live;
	}
	*(add ? &want->added : &want->removed) += units;
	*(add ? &want->added_calls : &want->removed_calls) += calls;
	want->live = (int64_t)(want->added - want->removed);
}

static void count_purpose(struct rng *rng, struct entry *entry, bool add,
			  uint64_t units)
{
	const uint64_t other = rng_below(rng, 50);

	switch (rng_below(rng, 3)) {
	case 0:
		(add ? htally_count_alloc : htally_count_free)(entry->handle,
							       units);
		apply(entry, add, units, 1);
		break;
	case 1:
		(add ? htally_count_alloc_batch :
		       htally_count_free_batch)(entry->handle, units, other);
		apply(entry, add, units, other);
		break;
	default:
		htally_count_resize(entry->handle, other + (add ? 0 : units),
				    other + (add ? units : 0));
		apply(entry, add, units, 0);
	}
}

static void count(struct rng *rng, struct entry *entry)
{
	const uint64_t units = rng_next(rng) >> (24 + rng_below(rng, 40));
	const bool add = rng_below(rng, 5) < 3;

	switch (entry->want.kind) {
	case HTALLY_ROW_MAPPED:
		(add ? htally_count_map : htally_count_unmap)(entry->handle,
							      units);
		apply(entry, add, units, 1);
		break;
	case HTALLY_ROW_SOURCE:
		(add ? htally_count_source_map :
		       htally_count_source_unmap)(entry->handle, units);
		apply(entry, add, units, 1);
		apply(entry->space, add, units, 1);
		break;
	case HTALLY_ROW_PURPOSE:
		count_purpose(rng, entry, add, units);
		break;
	default:
		entry->want.live = (int64_t)rng_next(rng);
		htally_gauge_set(entry->handle, entry->want.live);
	}
}

/* What looking at the counters does: peaks rise, and shares follow. */
static void observe(struct model *model, bool reset_peaks)
{
	for (int i = 0; i < model->count; i++) {
		struct htally_row *want = &model->entries[i].want;
		struct entry *space = model->entries[i].space;

		if (reset_peaks)
			want->peak = 0;
		if (want->live > want->peak)
			want->peak = want->live;
		if (!space)
			continue;
		want->percent = space->want.live > 0 ?
					want->live * 100 / space->want.live :
					HTALLY_NO_PERCENT;
		if (want->kind == HTALLY_ROW_MAPPED)
			want->unaccounted = want->live;
		if (want->kind == HTALLY_ROW_PURPOSE)
			space->want.unaccounted -= want->live;
	}
}

static bool differs(const struct htally_row *got, struct entry *entry)
{
	struct htally_row *want = &entry->want;

#define DIFFERS(field)                                                         \
	(got->field != want->field &&                                          \
	 (tap_diag("%s, kind %u: " #field " is %lld, not %lld", entry->name,   \
		   want->kind, (long long)got->field, (long long)want->field), \
	  true))
	if (!entry->seen)
		want->id = got->id;
	entry->seen = true;
	if (DIFFERS(kind) || DIFFERS(id) || DIFFERS(live) ||
	    DIFFERS(unit_bytes) || strcmp(got->name, want->name) != 0 ||
	    strcmp(got->space, want->space) != 0)
		return true;
	return entry->space &&
	       (DIFFERS(added) || DIFFERS(removed) || DIFFERS(added_calls) ||
		DIFFERS(removed_calls) || DIFFERS(peak) || DIFFERS(percent) ||
		DIFFERS(unaccounted));
#undef DIFFERS
}

static int by_handle(const struct htally_snapshot *snap,
		     const struct entry *entry, struct htally_row *row)
{
	switch (entry->want.kind) {
	case HTALLY_ROW_MAPPED:
		return htally_snapshot_space(snap, entry->handle, row);
	case HTALLY_ROW_SOURCE:
		return htally_snapshot_source(snap, entry->handle, row);
	case HTALLY_ROW_PURPOSE:
		return htally_snapshot_purpose(snap, entry->handle, row);
	default:
		return htally_snapshot_gauge(snap, entry->handle, row);
	}
}

/* The next rows are those of @space, by kind and then by age. */
static bool rows_match(struct model *model, const struct htally_snapshot *snap,
		       const struct entry *space, struct htally_row *walk)
{
	for (uint32_t kind = HTALLY_ROW_MAPPED; kind <= HTALLY_ROW_GAUGE;
	     kind++) {
		for (int i = 0; i < model->count; i++) {
			struct entry *entry = &model->entries[i];
			struct htally_row row;

			if (entry->space != space || entry->want.kind != kind)
				continue;
			if (!htally_snapshot_next(snap, walk) ||
			    differs(walk, entry) ||
			    by_handle(snap, entry, &row) ||
			    differs(&row, entry) ||
			    htally_snapshot_find(snap, kind, entry->want.space,
						 entry->name, &row) ||
			    differs(&row, entry))
				return false;
		}
	}
	return true;
}

static bool matches(struct model *model, const struct htally_snapshot *snap)
{
	struct htally_row walk = { 0 };

	observe(model, false);
	for (int i = 0; i < model->count; i++) {
		const struct entry *entry = &model->entries[i];

		if (entry->space == entry &&
		    !rows_match(model, snap, entry, &walk))
			return false;
	}
	return rows_match(model, snap, NULL, &walk) &&
	       !htally_snapshot_next(snap, &walk);
}

static bool published_matches(struct model *model)
{
	bool same;

	tap_require(htally_sample(model->tally, NULL));
	tap_require(!htally_read_begin(model->tally));
	same = matches(model, htally_read_latest(model->tally));
	htally_read_end(model->tally);
	return same;
}

static bool step(struct model *model)
{
	const uint64_t dice = rng_below(&model->rng, 100);

	if (dice < 4) {
		add_entry(model, HTALLY_ROW_MAPPED + dice);
	} else if (dice < 8) {
		return matches(model, fixture_snapshot(model->tally));
	} else if (dice < 12) {
		return published_matches(model);
	} else if (dice < 13) {
		htally_reset_peaks(model->tally);
		observe(model, true);
	} else {
		count(&model->rng, pick(model));
	}
	return true;
}

static bool run(int stream)
{
	struct model model = {
		.tally = fixture_new(NULL, "history=3,max-spaces=48,"
					   "max-sources=48,max-gauges=48"),
		.rng = rng_new(stream),
	};
	int steps = 0;

	add_entry(&model, HTALLY_ROW_MAPPED);
	while (steps < STEPS && step(&model))
		steps++;
	if (steps < STEPS)
		tap_diag("stream %d differs at step %d", stream, steps);
	htally_destroy(model.tally);
	return steps == STEPS;
}

static void all_tests(void)
{
	int good = 0;

	while (good < RUNS && run(good))
		good++;
	tap_eq(good, RUNS, "every row of every snapshot matches the model");
}

int main(void)
{
	fixture_each_rseq(all_tests);
	return tap_done();
}
