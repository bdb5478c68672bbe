// SPDX-License-Identifier: MIT
/* The heap profile of one recording: its views, its moments and its labels. */
#include <math.h>

#include "tools/profile/notes.h"
#include "tools/profile/slices.h"
#include "tools/report/calls.h"
#include "tools/report/report.h"

/*
 * In a heap by label, begins a row with the number of @site's. Returns false to
 * leave out bytes that may be any label's.
 */
static bool put_label(struct htally_json *json, struct calls *calls,
		      const struct holders *holders,
		      const struct htally_site *site)
{
	const char *label;

	if (!(holders->query.by & HOLDERS_BY_LABEL))
		return true;
	if (site_is_made_up(site))
		return false;
	label = symbols_intern(holders->profile->symbols,
			       *site->label ? site->label : NO_LABEL);
	htally_json_u64(json, NULL, calls_label(calls, label));
	return true;
}

static void put_shares(struct htally_json *json, struct calls *calls,
		       const struct holders *holders)
{
	htally_json_open(json, "shares", '[');
	for (size_t i = 0; i < holders->heap.count; i++) {
		const struct share *share = &holders->heap.shares[i];

		if (!put_label(json, calls, holders, share->site))
			continue;
		htally_json_u64(json, NULL,
				calls_site(calls, holders, share->site));
		report_number(json, NULL, round(share->bytes));
		report_number(json, NULL,
			      report_unless(share->site->biased,
					    report_shortened(share->weight)));
		report_number(json, NULL, report_shortened(share->objects));
	}
	htally_json_close(json, ']');
}

/* The page adds up a holder's shares, but can't tell how the counters bound it. */
static void put_reaches(struct htally_json *json, struct calls *calls,
			const struct holders *holders)
{
	htally_json_open(json, "reaches", '[');
	for (size_t i = 0; i < holders->count; i++) {
		const struct holder *holder = &holders->items[i];

		if (!report_has_reach(holder) ||
		    !put_label(json, calls, holders, holder->site))
			continue;
		htally_json_u64(json, NULL,
				calls_holder(calls, holders, holder));
		report_number(json, NULL, report_reach_down(holder));
		report_number(json, NULL, report_reach_up(holder));
	}
	htally_json_close(json, ']');
}

static void put_sliced(struct htally_json *json, struct calls *calls,
		       struct profile *profile, struct holders_query query)
{
	struct holders holders;

	htally_json_open(json, "sliced", '{');
	query.by |= HOLDERS_BY_LABEL;
	holders_find(&holders, profile, &query);
	put_shares(json, calls, &holders);
	put_reaches(json, calls, &holders);
	holders_free(&holders);
	query.by = HOLDERS_BY_LABEL;
	holders_find(&holders, profile, &query);
	htally_json_open(json, "totals", '[');
	for (size_t i = 0; i < holders.count; i++) {
		const struct holder *holder = &holders.items[i];

		if (!put_label(json, calls, &holders, holder->site))
			continue;
		report_number(json, NULL, round(holder->bytes));
		report_number(
			json, NULL,
			report_unless(holder->biased, round(holder->low)));
		report_number(
			json, NULL,
			report_unless(holder->biased, round(holder->high)));
		report_number(json, NULL, report_shortened(holder->objects));
	}
	htally_json_close(json, ']');
	htally_json_close(json, '}');
	holders_free(&holders);
}

static void put_heap(struct htally_json *json, const char *key,
		     struct calls *calls, struct profile *profile,
		     const struct heap_query *heap)
{
	const struct holders_query query = { .heap = *heap,
					     .by = HOLDERS_BY_LINE,
					     .depth = HOLDER_DEPTH };
	struct holders holders;

	holders_find(&holders, profile, &query);
	htally_json_open(json, key, '{');
	htally_json_u64(json, "ns", holders.heap.time_ns);
	htally_json_string(json, "coverage",
			   profile_coverage(profile->recording, &holders).text);
	report_number(json, "bytes", round(holders.total.bytes));
	report_number(
		json, "low",
		report_unless(holders.total.biased, round(holders.total.low)));
	report_number(
		json, "high",
		report_unless(holders.total.biased, round(holders.total.high)));
	put_shares(json, calls, &holders);
	put_reaches(json, calls, &holders);
	if (calls->labelled)
		put_sliced(json, calls, profile, query);
	htally_json_close(json, '}');
	holders_free(&holders);
}

static void put_heaps(struct htally_json *json, struct profile *profile,
		      bool raw)
{
	const struct htally_loaded_profile *loaded =
		profile->recording->profile;
	const int views = htally_recording_survivors(profile->recording) ?
				  PROFILE_VIEWS :
				  HTALLY_VIEWS;
	struct calls calls = { .labelled = slices_differ(profile->recording) };

	for (int view = 0; view < views; view++)
		put_heap(json, profile_view_name(view), &calls, profile,
			 &(struct heap_query){ .view = view, .raw = raw });
	htally_json_open(json, "moments", '[');
	for (size_t i = 0; i < loaded->moment_count; i++)
		put_heap(json, NULL, &calls, profile,
			 &(struct heap_query){ .moment = loaded->moments[i],
					       .raw = raw });
	htally_json_close(json, ']');
	calls_put(json, &calls);
	calls_free(&calls);
}

static void put_notes(struct htally_json *json, const struct profile *profile)
{
	struct profile_notes notes;
	const char *warning;

	profile_notes_read(&notes, profile->recording);
	htally_json_open(json, "notes", '[');
	for (size_t i = 0; i < notes.count; i++)
		htally_json_string(json, NULL, notes.lines[i]);
	for (size_t i = 0; (warning = symbols_warning(profile->symbols, i));
	     i++)
		htally_json_string(json, NULL, warning);
	htally_json_close(json, ']');
}

void report_stacks(struct htally_json *json, const struct target *target,
		   struct symbols *symbols, bool raw)
{
	struct profile profile;

	if (!htally_recording_has_profile(target->recording))
		return;
	profile_init(&profile, symbols, target->recording, target->pid);
	htally_json_open(json, "profile", '{');
	put_heaps(json, &profile, raw);
	put_notes(json, &profile);
	htally_json_close(json, '}');
	profile_exit(&profile);
}
