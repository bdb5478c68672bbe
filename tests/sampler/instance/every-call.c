// SPDX-License-Identifier: MIT
/*
 * Every call of the API, with the library off in one way or the other. It is in
 * the common subset of C99 and C++11, and needs no libc.
 */
#include <heaptally/heaptally.h>

#define EXPECT(condition)                                                      \
	do {                                                                   \
		if (!(condition))                                              \
			return __LINE__;                                       \
	} while (0)

/* Returns 0, or the line whose expectation failed. */
int every_call(struct htally *tally);

static struct htally_space *space;
static struct htally_purpose *purpose;
static struct htally_source *source;
static struct htally_gauge *gauge;
static int callbacks_run;
static char object[64];

static void on_sample(const struct htally_snapshot *snap, void *ctx, void *arg)
{
	(void)snap, (void)ctx, (void)arg;
	callbacks_run++;
}

static void on_collect(void *ctx, void *arg)
{
	(void)ctx, (void)arg;
	callbacks_run++;
}

static void on_limit(int64_t live, void *ctx, void *arg)
{
	(void)live, (void)ctx, (void)arg;
	callbacks_run++;
}

static void on_alloc(const struct htally_sampled_alloc *sample, void *arg)
{
	struct htally_frame frame;

	(void)arg;
	callbacks_run += 1 + htally_sample_frame(sample, 0, &frame);
}

static void walker(struct htally_walk *walk, void *arg)
{
	(void)arg;
	htally_walk_frame(walk, "f", "file", 1);
	htally_walk_frame_n(walk, "f", 1, "file", 4, 1);
	htally_walk_function(walk, 0, 1);
	htally_walk_native(walk, NULL, NULL);
	htally_walk_cut(walk);
	callbacks_run++;
}

static uint32_t labeller(struct htally *tally, void *arg)
{
	(void)tally, (void)arg;
	callbacks_run++;
	return 0;
}

static void *survivor(void *address, void *arg)
{
	(void)arg;
	callbacks_run++;
	return address;
}

static int counting(struct htally *tally)
{
	/* More than any limit, and all with one name. */
	for (int i = 0; i < 70000; i++) {
		EXPECT(!htally_space_add(tally, "heap", 1, &space) && space);
		EXPECT(!htally_purpose_add(space, "p", &purpose) && purpose);
		EXPECT(!htally_source_add(space, "s", &source) && source);
		EXPECT(!htally_gauge_add(tally, "g", &gauge) && gauge);
	}
	EXPECT(!htally_space_nest(space, purpose));
	EXPECT(*htally_add_strerror(0) && *htally_version());
	htally_count_alloc(htally_purpose_unknown(space), 1);
	htally_count_alloc(purpose, 5);
	htally_count_free(purpose, 1);
	htally_count_alloc_batch(purpose, 8, 2);
	htally_count_free_batch(purpose, 4, 2);
	htally_count_resize(purpose, 1, 9);
	htally_count_map(space, 9);
	htally_count_unmap(space, 1);
	htally_count_source_map(source, 9);
	htally_count_source_unmap(source, 1);
	htally_gauge_set(gauge, 7);
	htally_gc_request(tally, space, "full", 1, 2);
	htally_gc_start(tally, NULL, 1, 2);
	htally_gc_end(tally, NULL, 1, 2);
	htally_gc_reserved(tally, 1, 2);
	for (int i = 0; i <= HTALLY_GC_KINDS; i++) {
		struct htally_gc_kind *kind;

		EXPECT(!htally_gc_kind_add(tally, "minor", &kind) && kind);
		htally_gc_allocated(tally, 5000);
		htally_gc_start_as(tally, NULL, kind, 1, HTALLY_OFF);
		htally_gc_end_as(tally, NULL, kind, HTALLY_GC_TIMED, 1, 2);
	}
	htally_set_title(tally, "worker");
	htally_note_deed(tally, HTALLY_DEED_CHILD, 0);
	EXPECT(!htally_uses_rseq(tally) && !htally_recording_path(tally));
	EXPECT(!htally_reserve(tally, 1, 1));
	return 0;
}

static int owning(struct htally *tally)
{
	static struct htally_local local;

	EXPECT(!htally_local_init(&local, tally) && !htally_local_owns(&local));
	htally_local_alloc(&local, purpose, 5);
	htally_local_free(&local, purpose, 1);
	htally_local_alloc_batch(&local, purpose, 8, 2);
	htally_local_free_batch(&local, purpose, 4, 2);
	htally_local_resize(&local, purpose, 1, 9);
	htally_local_map(&local, space, 9);
	htally_local_unmap(&local, space, 1);
	htally_local_release(&local);
	htally_purpose_set(purpose, 9);
	htally_mapped_set(space, 9);
	EXPECT(!htally_purpose_live(purpose));
	return 0;
}

static int polling(struct htally *tally)
{
	struct htally_countdown countdown = { 0 };
	struct htally_cursor cursor = { 0, 0 };
	struct htally_callback *callback;
	struct htally_limit *limit;

	for (int i = 0; i < 5000; i++) {
		EXPECT(!htally_callback_add(tally, 1, on_sample, NULL, NULL));
		EXPECT(!htally_collect_add(tally, on_collect, NULL, &callback));
		EXPECT(!htally_limit_add(purpose, 1, on_limit, NULL, NULL));
		EXPECT(!htally_space_limit_add(space, 1, on_limit, NULL,
					       &limit));
	}
	EXPECT(limit && !htally_limit_set(limit, 2));
	EXPECT(callback && !htally_set_interval(tally, 1));
	htally_set_worker(tally, 7);
	EXPECT(!htally_poll(tally, NULL));
	EXPECT(!htally_safepoint(tally, &countdown, NULL));
	/* Hosts try again until it is true. */
	EXPECT(htally_sample(tally, NULL));
	htally_callback_remove(callback);
	htally_limit_remove(limit);
	htally_reset_peaks(tally);
	EXPECT(!htally_read_begin(tally));
	EXPECT(!htally_read_next(tally, &cursor));
	EXPECT(!htally_read_latest(tally));
	EXPECT(!htally_snapshot_stat(htally_read_latest(tally),
				     HTALLY_STAT_SAMPLE));
	htally_read_end(tally);
	return 0;
}

static int looking(struct htally *tally)
{
	static char buf[4096];
	static struct htally_row row;
	const struct htally_snapshot *snap;

	EXPECT(htally_snapshot_size(tally) - 1 < sizeof(buf));
	EXPECT(!htally_snapshot_take(tally, buf, sizeof(buf), &snap) && snap);
	EXPECT(!htally_snapshot_stat(snap, HTALLY_STAT_GC_COLLECTIONS));
	EXPECT(!htally_inherit(tally, snap, 1));
	EXPECT(!htally_snapshot_gc_kind(snap, 0));
	EXPECT(!htally_snapshot_gc_stat(snap, 0, HTALLY_STAT_GC_COLLECTIONS));
	EXPECT(!htally_snapshot_next(snap, &row));
	row.live = 1;
	EXPECT(!htally_snapshot_purpose(snap, purpose, &row) && !row.live);
	EXPECT(!*row.name && !*row.space && !row.peak && !row.added);
	EXPECT(!htally_snapshot_space(snap, space, &row) && !row.live);
	EXPECT(!htally_snapshot_outer(snap, &row, 0, &row));
	EXPECT(!htally_snapshot_source(snap, source, &row) && !row.live);
	EXPECT(!htally_snapshot_gauge(snap, gauge, &row) && !row.live);
	EXPECT(!htally_snapshot_find(snap, HTALLY_ROW_GAUGE, NULL, "g", &row));
	object[0] = 'x';
	EXPECT(!htally_snapshot_format(snap, HTALLY_FORMAT_JSON, object, 8));
	EXPECT(!object[0]);
	EXPECT(!htally_snapshot_write(snap, HTALLY_FORMAT_TEXT, 1));
	return 0;
}

static int sampling(struct htally *tally)
{
	struct htally_allocation big = { object, 1 << 30, purpose, 0, NULL };
	static struct htally_thread thread;
	static struct htally_bump bump;
	struct htally_alloc_callback *callback;
	struct htally_windows windows = { 0, 0, 0 };
	char *limit;

	for (int i = 0; i < 100; i++)
		EXPECT(!htally_alloc_callback_add(tally, HTALLY_STREAM_ALL,
						  on_alloc, NULL, &callback));
	EXPECT(!htally_set_sample_bytes(tally, HTALLY_STREAM_ALL,
					HTALLY_SAMPLE_ALL));
	EXPECT(!htally_space_sampled(tally, space, HTALLY_SAMPLED_LIVE));
	EXPECT(!htally_sampled_live(tally));
	htally_thread_init_bare(&thread, tally);
	EXPECT(!htally_thread_init(&thread, tally));
	htally_thread_set_stack(&thread, object, sizeof(object));
	htally_thread_set_walker(&thread, walker, NULL);
	htally_thread_set_place(&thread, htally_function(tally, "f", "file"));
	htally_thread_set_label(&thread, htally_label(tally, "tenant"));
	EXPECT(htally_thread_set_label(&thread, 0) ==
	       htally_label_n(tally, "tenant", 6));
	EXPECT(!htally_labeller_set(tally, labeller, NULL));
	big.type = htally_type(tally, "big");
	EXPECT(htally_type_n(tally, "bigger", 3) == big.type);
	htally_alloc_note(&thread, object, big.size, purpose, big.type);
	EXPECT(!htally_alloc_due(&thread, big.size) ||
	       !htally_alloc_sample(&thread, &big));
	EXPECT(!htally_alloc_due(&thread, big.size) ||
	       !htally_alloc_pick(&thread, big.size));
	htally_alloc_record(&thread, &big, 1);
	htally_alloc_record_rounded(&thread, &big, 1, big.size + 8);
	htally_alloc_failed(&thread, &big);
	EXPECT(!htally_outline_note(&thread, &big));
	EXPECT(!htally_bump_sample(&thread, &bump, &big));
	limit = htally_bump_arm(&bump, object, object + sizeof(object));
	EXPECT(limit == object + sizeof(object));
	htally_bump_disarm(&bump, limit);
	EXPECT(!htally_maybe_sampled(tally, object));
	EXPECT(!htally_filter_has(htally_filter_of(tally), object));
	EXPECT(htally_alloc_leeway(&thread) && !htally_alloc_due(&thread, 1));
	htally_alloc_undo(&thread, 1);
	EXPECT(htally_alloc_ahead(&thread) == UINT64_MAX);
	htally_picked_drawn(&thread, htally_picked_distance(tally));
	EXPECT(!htally_picked_record(&thread, &big, 1));
	EXPECT(!htally_type_note(tally, object, big.type));
	htally_mark_survivors(tally);
	EXPECT(!htally_mark_biased(tally, "unfair"));
	EXPECT(!htally_move_note(tally, object, object + 1));
	EXPECT(!htally_resize_note(&thread, object, 1, &big));
	htally_free_note(tally, object);
	htally_sweep_samples(tally, survivor, NULL);
	EXPECT(!htally_pins_windows(tally, &windows) &&
	       !htally_pins_meet(&windows, object, 1));
	EXPECT(htally_pins_add(&thread, object, 1, NULL));
	htally_pins_retry(&thread, object, 1, NULL);
	htally_pins_remove(tally, object, 1);
	htally_pins_inherit(tally, tally);
	EXPECT(!htally_pins_refresh(tally));
	EXPECT(callback && !htally_alloc_callback_remove(callback));
	return 0;
}

static int mappings(struct htally *tally)
{
	struct htally_mapping mapping = { object, sizeof(object),
					  NULL,	  HTALLY_MAPPING_ANONYMOUS,
					  0,	  false };
	struct htally_thread thread;
	int ret;

	htally_thread_init_bare(&thread, tally);
	mapping.origin = htally_mapping_origin(&thread, NULL);
	htally_mapping_add(tally, &mapping);
	EXPECT(!htally_mapping_find(tally, object, &mapping));
	htally_unmap_end(tally, htally_unmap_begin(tally), object,
			 sizeof(object));
	htally_mappings_inherit(tally, tally);
	htally_account_allocator(tally, "glibc");
	ret = htally_account_take(tally, 0);
	EXPECT(ret <= 0);
	return 0;
}

static int census(struct htally *tally)
{
	struct htally_census_writer writer;
	struct htally_census_walker turn;

	EXPECT(!htally_census_enable(tally));
	EXPECT(!htally_census_request(tally, "census.json"));
	EXPECT(!htally_census_wanted(tally) && !htally_census_exiting(tally));
	EXPECT(!htally_census_begin(tally));
	htally_census_open(&writer, tally);
	htally_census_add_page(&writer, object, 64, 8);
	htally_census_add_slot(&writer, 1);
	htally_census_add_slots(&writer, 2, 3);
	htally_census_add_large(&writer, object, 64, 64, 1);
	htally_census_add_mixed_page(&writer, object, 64);
	htally_census_add_object(&writer, object, 24, 1);
	htally_census_close(&writer);
	EXPECT(!htally_census_end(tally, NULL, 0));
	htally_census_join(&turn, tally);
	EXPECT(!htally_census_turn(&turn));
	EXPECT(!htally_census_turn_end(&turn, NULL, 0));
	htally_census_leave(&turn);
	return 0;
}

static int capturing(struct htally *tally)
{
	struct htally_recording *own;
	const struct htally_recording *all[1];
	static struct htally_row row;

	EXPECT(!htally_recording_capture(tally, HTALLY_LOAD_ALL, &own, NULL,
					 0));
	all[0] = own;
	EXPECT(!*htally_recording_host(own)->name);
	EXPECT(!htally_snapshot_next(htally_recording_current(own), &row));
	EXPECT(!htally_recording_history(own, 0) &&
	       !htally_recording_event(own, 0));
	EXPECT(!htally_recording_crossing(own, 0));
	EXPECT(!htally_recording_events_missing(own));
	EXPECT(!htally_recording_has_profile(own) &&
	       !htally_recording_site(own, 0));
	EXPECT(!htally_recording_module(own, 0));
	EXPECT(!htally_recording_survivors(own) && !htally_recording_bias(own));
	EXPECT(!htally_recording_takes_census(own) &&
	       !htally_recording_census(own));
	EXPECT(htally_recording_format(all, 1, HTALLY_FORMAT_JSON, NULL, 0) >=
	       0);
	EXPECT(htally_recording_format(all, 1, HTALLY_FORMAT_PROMETHEUS, NULL,
				       0) >= 0);
	EXPECT(htally_recording_format(all, 1, HTALLY_FORMAT_PERFETTO, NULL,
				       0) >= 0);
	EXPECT(!htally_recording_write(all, 1, HTALLY_FORMAT_MPL, 1));
	htally_recording_close(own);
	return 0;
}

/* These take no instance, so only HTALLY_DISABLE changes them. */
static int without_instance(struct htally *tally)
{
#ifdef HTALLY_DISABLE
	struct htally_opts opts = HTALLY_OPTS_INIT;
	const struct htally_estimate estimate = { 3, 1 };
	static struct htally_site site;
	struct htally_recording *other;
	double low, high;

	EXPECT(!htally_opts_parse(&opts, "record=auto", NULL, 0));
	EXPECT(!htally_new(&opts, &tally) && tally);
	EXPECT(!htally_new_explain(&opts, &tally, NULL, 0) && htally_off());
	EXPECT(!htally_settings_check("interval=1s", NULL, 0));
	EXPECT(!htally_recording_set("a.htr", "interval=1s", 1, NULL, 0));
	EXPECT(!htally_recording_dir(object, sizeof(object)));
	EXPECT(!htally_recording_request_census("a.htr", 1, 0, &other, NULL,
						0));
	EXPECT(!htally_recording_open("a.htr", 0, &other, NULL, 0));
	EXPECT(!htally_site_slice(NULL, 0));
	EXPECT(htally_site_bytes(&site, HTALLY_VIEW_SURVIVED).value <= 0 &&
	       htally_site_objects(&site, HTALLY_VIEW_SURVIVED).value <= 0);
	EXPECT(!htally_site_frames(other, NULL, NULL, 0));
	EXPECT(!htally_census_page_at(NULL, 0) &&
	       !htally_census_write_json(NULL, 1));
	EXPECT(!htally_sizeof(HTALLY_STRUCT_ROW) &&
	       !htally_alignof(HTALLY_STRUCT_ROW));
	htally_estimate_interval(estimate, &low, &high);
	EXPECT(low <= high);
#endif
	htally_destroy(tally);
	return 0;
}

int every_call(struct htally *tally)
{
	static int (*const steps[])(struct htally * tally) = {
		counting, owning,   polling,   looking,		 sampling,
		census,	  mappings, capturing, without_instance,
	};
	int line = 0;

	for (size_t i = 0; !line && i < sizeof(steps) / sizeof(*steps); i++)
		line = steps[i](tally);
	EXPECT(!callbacks_run);
	return line;
}
