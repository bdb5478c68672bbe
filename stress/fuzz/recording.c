// SPDX-License-Identifier: MIT
/* Recordings: one is refused with a one-line cause, or all of it can be used. */
#include <errno.h>
#include <heaptally/census.h>
#include <heaptally/counters.h>
#include <heaptally/export.h>
#include <heaptally/profile.h>
#include <string.h>

#include "export/read/pins.h"
#include "stress/fuzz/fuzz.h"

#define FRAMES 128

/* Where lengths go, so that the sanitizer sees each string read. */
static volatile size_t sink;

static void use_snapshot(const struct htally_snapshot *snap)
{
	struct htally_row row = { 0 }, outer;

	while (htally_snapshot_next(snap, &row)) {
		fuzz_check(strlen(row.space) <= HTALLY_NAME_MAX &&
			   strlen(row.name) <= HTALLY_NAME_MAX);
		for (size_t i = 0; htally_snapshot_outer(snap, &row, i, &outer);
		     i++)
			fuzz_check(outer.kind == HTALLY_ROW_PURPOSE &&
				   outer.space != row.space);
	}
}

static void use_history(const struct htally_recording *recording)
{
	const struct htally_snapshot *snap;
	uint64_t last = 0;

	for (size_t i = 0; (snap = htally_recording_history(recording, i));
	     i++) {
		fuzz_check(htally_snapshot_stat(snap, HTALLY_STAT_SAMPLE) >
			   last);
		last = htally_snapshot_stat(snap, HTALLY_STAT_SAMPLE);
		use_snapshot(snap);
	}
}

static void use_events(const struct htally_recording *recording)
{
	const struct htally_event *event;
	uint64_t last = 0;

	for (size_t i = 0; (event = htally_recording_event(recording, i));
	     i++) {
		fuzz_check(event->time_ns >= last);
		fuzz_check(event->kind >= HTALLY_EVENT_GC_REQUEST &&
			   event->kind <= HTALLY_EVENT_RESERVED_PAGES);
		fuzz_check(strlen(event->reason) < sizeof(event->reason));
		sink = strlen(event->space) + strlen(event->gc_kind);
		last = event->time_ns;
	}
}

static void use_crossings(const struct htally_recording *recording)
{
	const struct htally_crossing *at;

	for (size_t i = 0; (at = htally_recording_crossing(recording, i));
	     i++) {
		fuzz_check(at->limit > 0 && at->live >= at->limit);
		sink = strlen(at->space) + strlen(at->name);
	}
}

static void use_frame(const struct htally_frame *frame)
{
	if (frame->function)
		sink = strlen(frame->function) + strlen(frame->file);
	if (frame->module)
		sink = strlen(frame->module->path);
}

static void use_site(const struct htally_recording *recording,
		     const struct htally_site *site)
{
	struct htally_frame frames[FRAMES];
	size_t depth = htally_site_frames(recording, site, frames, FRAMES);

	fuzz_check(depth == site->depth || depth == FRAMES);
	fuzz_check(site->survived_bytes.value >= 0 &&
		   site->survived_bytes.variance >= 0);
	sink = strlen(site->space) + strlen(site->purpose) +
	       strlen(site->type) + strlen(site->label);
	while (depth--)
		use_frame(&frames[depth]);
}

static void use_moment(const struct htally_moment *moment)
{
	for (uint32_t id = 0; id < moment->names; id++)
		sink = (size_t)moment->live[id];
	for (uint32_t i = 0; i < moment->holders; i++)
		fuzz_check(htally_moment_holders(moment)[i].objects >= 0);
}

static void use_profile(const struct htally_recording *recording)
{
	const struct htally_loaded_profile *profile = recording->profile;
	const struct htally_module *module;
	const struct htally_site *site;

	for (size_t i = 0; (module = htally_recording_module(recording, i));
	     i++)
		sink = strlen(module->path) + strlen(module->build_id);
	for (size_t i = 0; (site = htally_recording_site(recording, i)); i++) {
		const struct htally_site *slice;

		use_site(recording, site);
		for (size_t n = 0; (slice = htally_site_slice(site, n)); n++)
			use_site(recording, slice);
	}
	if (!profile)
		return;
	for (size_t i = 0; i < profile->failure_count; i++)
		use_site(recording, &profile->failures[i].site.site);
	for (size_t i = 0; i < profile->moment_count; i++)
		use_moment(profile->moments[i]);
	if (profile->peak)
		use_moment(profile->peak);
}

static void use_census(const struct htally_census *census)
{
	const struct htally_census_page *page;

	for (uint32_t i = 0; i < census->type_count; i++)
		sink = strlen(census->types[i]);
	for (size_t i = 0; (page = htally_census_page_at(census, i)); i++) {
		uint64_t slots = 0;

		for (uint32_t run = 0; run < page->run_count; run++) {
			fuzz_check(page->runs[run].type < census->type_count ||
				   page->runs[run].type == HTALLY_GARBAGE);
			slots += page->runs[run].count;
		}
		fuzz_check(slots == page->slots &&
			   slots * page->object_size <= page->size);
	}
}

static void use_pin_page(const struct htally_pin_page *page, void *arg)
{
	const struct htally_recording *recording = arg;
	uint64_t end = 0;

	for (uint32_t i = 0; i < page->piece_count; i++) {
		const struct htally_pin_piece *piece = &page->pieces[i];

		fuzz_check(piece->offset >= end && piece->size &&
			   piece->site < recording->pins->site_count);
		end = piece->offset + piece->size;
		use_site(recording,
			 &recording->pins->sites[piece->site].site.site);
	}
	fuzz_check(end <= page->size);
}

static void use(const struct htally_recording *recording)
{
	const struct htally_host *host = htally_recording_host(recording);

	sink = strlen(host->name) + strlen(host->program);
	use_snapshot(htally_recording_current(recording));
	use_history(recording);
	use_events(recording);
	use_crossings(recording);
	use_profile(recording);
	if (recording->pins)
		htally_pins_visit(recording->pins, use_pin_page,
				  (void *)recording);
	if (htally_recording_census(recording))
		use_census(htally_recording_census(recording));
	for (int format = 0; format <= HTALLY_FORMAT_PERFETTO; format++)
		htally_recording_format(&recording, 1, format, NULL, 0);
}

static void try_flags(const char *path, uint32_t flags)
{
	struct htally_recording *recording;
	char err[256] = "";
	const int ret = htally_recording_open(path, flags, &recording, err,
					      sizeof(err));

	if (ret) {
		fuzz_check(ret == -ENOEXEC || ret == -ENOTSUP ||
			   ret == -EBADMSG);
		fuzz_check(*err && !strchr(err, '\n'));
		return;
	}
	use(recording);
	htally_recording_close(recording);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = fuzz_file(data, size);

	try_flags(path, HTALLY_LOAD_ALL);
	/* The last byte picks a subset: tools load only what they need. */
	try_flags(path, size ? data[size - 1] : 0);
	return 0;
}
