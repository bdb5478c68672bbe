// SPDX-License-Identifier: MIT
/*
 * A plain copy of a running host's file is torn: it may have half of a snapshot
 * under a sequence that says it is whole, or frees without their allocations.
 * The reader knows in what order to read, and what to read twice. So it loads
 * the file, each of its reads is logged, and the log is laid over a plain copy
 * that is made afterwards. Bytes that it never asks for stay as they were copied.
 *
 * If it read the same bytes twice and they differed, one image can't show both.
 * By section, then:
 *
 * - where words only count up, or are set once, the later read stands;
 * - in a ring, that slot is made vacant;
 * - the counters become the reader's own sums;
 * - anywhere else, also in a section that is added later, the attempt is lost.
 */
#include "tools/pack/live.h"

#include <string.h>

#include "export/read/profile.h"
#include "export/ring.h"
#include "stats/events.h"
#include "tools/util/cli.h"

#define ALL_ZEROS SIZE_MAX

struct live_read {
	uint64_t offset;
	size_t size;
	size_t seen; /* where its bytes are in the log, or ALL_ZEROS */
	enum htally_section section;
};

/* HTALLY_SECTIONS for the header and for a census. */
static enum htally_section section_at(const struct live *live, uint64_t offset)
{
	const struct htally_extent *all = live->file.header.sections;
	uint32_t id = 0;

	while (id < HTALLY_SECTIONS && offset - all[id].offset >= all[id].size)
		id++;
	return id;
}

static uint64_t start_of(const struct live *live, enum htally_section id)
{
	return live->file.header.sections[id].offset;
}

static int read_and_log(const struct htally_input *in, uint64_t offset,
			char *buf, size_t size)
{
	struct live *live = in->source;
	const int ret = htally_input_read_at(&live->file, offset, buf, size);
	struct live_read read = { offset, size, ALL_ZEROS,
				  section_at(live, offset) };

	if (ret || !size)
		return ret;
	/* Of the counters, only their shape is kept. */
	if (read.section == HTALLY_SECTION_COUNTERS &&
	    offset != start_of(live, read.section))
		return 0;
	/* Strings never change, and this would cover the slices among them. */
	if (read.section == HTALLY_SECTION_STRINGS &&
	    offset == start_of(live, read.section))
		return 0;
	if (*buf || memcmp(buf, buf + 1, size - 1) != 0) {
		read.seen = live->seen.size;
		bytes_put(&live->seen, buf, size);
	}
	live->reads = cli_grow(live->reads, live->read_count, sizeof(read));
	live->reads[live->read_count++] = read;
	return 0;
}

int live_read(struct live *live, const struct htally_input *file)
{
	struct htally_input in = *file;
	int ret;

	*live = (struct live){ .file = *file };
	in.read = read_and_log;
	in.source = live;
	ret = htally_recording_load(&in, HTALLY_LOAD_ALL, &live->recording);
	/* What the reader has checked must be what we go by. */
	if (!ret && memcmp(&in.header, &file->header, sizeof(in.header)) != 0)
		return -EAGAIN;
	return ret;
}

/* Unlike cli_resize() and memset(), this touches no page. */
static char *zeros(uint64_t size)
{
	char *all = calloc(size + 1, 1);

	if (!all)
		/* NOLINTNEXTLINE(concurrency-mt-unsafe): one thread. */
		exit(cli_fail("out of memory"));
	return all;
}

void live_make_room(struct live *live, uint64_t file_size)
{
	file_size = MAX_OF(file_size, live->file.header.size);
	for (size_t i = 0; i < live->read_count; i++)
		file_size = MAX_OF(file_size,
				   live->reads[i].offset + live->reads[i].size);
	live->size = htally_align(file_size, sizeof(uint64_t));
	live->image = zeros(live->size);
}

void live_fill(void *arg, uint64_t offset, const char *data, size_t size)
{
	const struct live *live = arg;

	memcpy(live->image + offset, data, size);
}

static bool later_stands(enum htally_section id)
{
	return id == HTALLY_SECTION_COUNTERS || id == HTALLY_SECTION_STATS ||
	       id == HTALLY_SECTION_SITES || id == HTALLY_SECTION_STRINGS ||
	       id == HTALLY_SECTION_MODULES || id == HTALLY_SECTION_LABELS ||
	       id == HTALLY_SECTION_PINS;
}

/* Where in a section its first slot is, and its size; 0 if it has none. */
static struct htally_extent slots_of(const struct live *live,
				     enum htally_section id)
{
	struct htally_ring_header ring;

	switch (id) {
	case HTALLY_SECTION_RING:
		memcpy(&ring, live->image + start_of(live, id), sizeof(ring));
		return (struct htally_extent){ HTALLY_LINE, ring.slot_size };
	case HTALLY_SECTION_COLLECTIONS:
	case HTALLY_SECTION_RESERVED_PAGES:
	case HTALLY_SECTION_CROSSINGS:
		return (struct htally_extent){
			sizeof(struct htally_events_section),
			sizeof(struct htally_event_slot)
		};
	case HTALLY_SECTION_FAILURES:
		return (struct htally_extent){
			offsetof(struct htally_failures_section, records),
			sizeof(struct htally_failure_record)
		};
	default:
		return (struct htally_extent){ 0 };
	}
}

/* What has become of each byte of the image. */
enum mark {
	COPIED,
	READ,
	VACATED /* the first byte of a slot that changed */
};

/* Returns false if a change at @offset loses the attempt. */
static bool note_change(const struct live *live, char *marks,
			enum htally_section id, uint64_t offset)
{
	const struct htally_extent slot = slots_of(live, id);
	uint64_t first;

	if (!slot.size)
		return false;
	first = start_of(live, id) + slot.offset;
	/* Before the slots there is only a count. */
	if (offset >= first)
		marks[offset - (offset - first) % slot.size] = VACATED;
	return true;
}

static bool lay(const struct live *live, char *marks,
		const struct live_read *read)
{
	const bool checked = !later_stands(read->section);

	for (size_t i = 0; i < read->size; i++) {
		const uint64_t at = read->offset + i;
		char byte = 0;

		if (read->seen != ALL_ZEROS)
			byte = live->seen.data[read->seen + i];
		if (live->image[at] != byte) {
			if (checked && marks[at] != COPIED &&
			    !note_change(live, marks, read->section, at))
				return false;
			live->image[at] = byte;
		}
		if (checked && marks[at] == COPIED)
			marks[at] = READ;
	}
	return true;
}

/* Each kind of slot starts with its sequence, and 0 means that it is unused. */
static void vacate(const struct live *live, const char *marks)
{
	const char *end = marks + live->size;

	for (const char *at = marks; (at = memchr(at, VACATED, end - at)); at++)
		memset(live->image + (at - marks), 0,
		       MIN_OF(sizeof(uint64_t), (size_t)(end - at)));
}

/* An odd tag keeps a spare that changed hands from getting a stack again. */
static void disown_spares(const struct live *live)
{
	const struct htally_loaded_profile *profile = live->recording->profile;
	struct htally_sites_section *sites =
		(void *)(live->image + start_of(live, HTALLY_SECTION_SITES));

	for (size_t i = 0; profile && i < profile->site_count; i++) {
		const struct htally_loaded_site *site = &profile->sites[i];

		if (site->site.overflow && profile->first_spare &&
		    site->number >= profile->first_spare)
			sites->records[site->number].tag |= 1;
	}
}

static void store_plane(struct htally_cell *row, const struct htally_cell *sums,
			const struct htally_snapshot *now)
{
	for (uint32_t id = 0; id < now->count; id++) {
		const struct htally_name *name = &now->names[id];

		row[id] = sums[id];
		/* The reader will add it to its space again. */
		if (name->kind == HTALLY_ROW_SOURCE) {
			row[name->space].units -= sums[id].units;
			row[name->space].calls -= sums[id].calls;
		}
	}
}

/* Puts the sums in the first row, and the time of the reading in its figure. */
static void store_current(const struct live *live)
{
	const struct htally_snapshot *now = &live->recording->current;
	const struct htally_extent *at =
		&live->file.header.sections[HTALLY_SECTION_COUNTERS];
	char *planes = live->image + at->offset + HTALLY_LINE;
	const uint64_t size = at->size - HTALLY_LINE;
	struct htally_cell *added = (void *)planes;
	uint64_t *figures =
		(void *)(live->image + start_of(live, HTALLY_SECTION_STATS));

	memset(planes, 0, size);
	store_plane(added, htally_snapshot_added(now), now);
	store_plane((void *)(planes + size / 2), htally_snapshot_removed(now),
		    now);
	for (uint32_t id = 0; id < now->count; id++)
		added[id].units -= now->notes[id].assumed;
	figures[HTALLY_STAT_TIME_NS] = now->data->stats[HTALLY_STAT_TIME_NS];
}

int live_settle(struct live *live)
{
	char *marks = zeros(live->size);
	bool settled = true;

	for (size_t i = 0; settled && i < live->read_count; i++)
		settled = lay(live, marks, &live->reads[i]);
	if (settled) {
		vacate(live, marks);
		disown_spares(live);
		store_current(live);
	}
	free(marks);
	return settled ? 0 : -EAGAIN;
}

void live_free(struct live *live)
{
	htally_recording_close(live->recording);
	free(live->image);
	free(live->reads);
	free(live->seen.data);
}
