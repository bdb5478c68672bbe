// SPDX-License-Identifier: MIT
/* Loading the names, and summing the counters from outside. */
#include <stdlib.h>
#include <string.h>

#include "export/read/reader.h"
#include "lib/clock.h"
#include "stats/stats.h"

/*
 * A plane up to this size is one pread(), to keep the race short. Of a larger
 * one, only the columns in use are read.
 */
#define CHUNK_BYTES (UINT64_C(4) << 20)

/* Sums of a busy host; fewer if a plane is more than a chunk. */
#define TRIES 8
#define TRIES_LARGE 2

static bool name_is_sound(const struct htally_name *names, uint32_t id)
{
	const struct htally_name *name = &names[id];

	if (!name->text[0] || name->text[HTALLY_NAME_MAX] || !name->unit_bytes)
		return false;
	if (name->kind == HTALLY_ROW_MAPPED || name->kind == HTALLY_ROW_GAUGE)
		return name->space == id;
	return (name->kind == HTALLY_ROW_SOURCE ||
		name->kind == HTALLY_ROW_PURPOSE) &&
	       name->space < id && names[name->space].kind == HTALLY_ROW_MAPPED;
}

int htally_load_names(struct htally_recording *recording,
		      const struct htally_input *in)
{
	struct htally_names_section head;
	uint32_t spaces = 0;
	int ret = htally_input_read(in, HTALLY_SECTION_NAMES, 0, &head,
				    sizeof(head));

	if (ret)
		return ret;
	if (head.count > head.capacity || head.capacity > HTALLY_NAMES_MAX)
		return htally_input_corrupt(in, "there are too many names");
	recording->names = calloc(head.count + 1, sizeof(*recording->names));
	if (!recording->names)
		return htally_input_no_memory(in);
	/*
	 * [name-mirror] Pairs with mirror() in names.c. The names are read
	 * after their count, or the last could be half written.
	 * arm64: DMB ISHLD.
	 */
	ret = htally_input_read(in, HTALLY_SECTION_NAMES, sizeof(head),
				recording->names,
				head.count * sizeof(*recording->names));
	for (uint32_t id = 0; !ret && id < head.count; id++) {
		spaces += recording->names[id].kind == HTALLY_ROW_MAPPED;
		if (spaces > HTALLY_SPACES_MAX ||
		    !name_is_sound(recording->names, id))
			ret = htally_input_corrupt(in, "a name is damaged");
	}
	recording->name_count = head.count;
	return ret;
}

struct planes {
	const struct htally_input *in;
	struct htally_counters_header header;
	struct htally_cell *chunk;
	uint32_t chunk_rows;
	uint32_t used;
	int error;
};

static void pass(void *source, enum htally_side side, struct htally_cell *out,
		 uint32_t count)
{
	struct planes *planes = source;
	const uint32_t rows = planes->header.rows;
	const uint64_t stride = planes->header.stride;

	memset(out, 0, count * sizeof(*out));
	for (uint32_t row = 0; row < planes->used && !planes->error;
	     row += planes->chunk_rows) {
		const uint32_t part =
			MIN_OF(planes->chunk_rows, planes->used - row);

		planes->error = htally_input_read(
			planes->in, HTALLY_SECTION_COUNTERS,
			HTALLY_LINE + ((uint64_t)side * rows + row) * stride,
			planes->chunk,
			(part - 1) * stride + count * sizeof(*out));
		if (!planes->error)
			htally_cells_add(out, planes->chunk, stride, part,
					 count);
	}
}

/*
 * The truth is at most the second sum of allocations, less the frees. Returns
 * how bad the sum is: 0 if no row is doubtful.
 */
static double note_doubts(const struct htally_snapshot *snap)
{
	struct htally_row_notes *notes = snap->notes;
	double badness = 0;

	for (uint32_t id = 0; id < snap->count; id++) {
		const struct htally_name *name = &snap->names[id];

		notes[id].doubt = htally_snapshot_marks(snap)[id].scratch.units;
		if (name->kind == HTALLY_ROW_SOURCE)
			notes[name->space].doubt += notes[id].doubt;
	}
	for (uint32_t id = 0; id < snap->count; id++) {
		const int64_t live = htally_snapshot_live(snap, id);
		uint64_t doubt =
			notes[id].doubt - htally_snapshot_added(snap)[id].units;

		if (doubt > INT64_MAX ||
		    snap->names[id].kind == HTALLY_ROW_GAUGE)
			doubt = 0;
		notes[id].doubt = doubt;
		if (htally_doubtful(live, doubt))
			badness += (double)doubt /
				   ((double)MAX_OF(live, 0) + (double)doubt);
	}
	return badness;
}

static bool make_room(struct htally_snapshot *snap)
{
	snap->data = calloc(1, htally_snapshot_data_size(snap->count));
	snap->notes = calloc(snap->count + 1, sizeof(*snap->notes));
	return snap->data && snap->notes;
}

/* A whole try is kept, so that all rows describe one moment. */
static int sum_best(struct htally_snapshot *best, struct planes *planes)
{
	uint32_t tries =
		planes->chunk_rows == planes->used ? TRIES : TRIES_LARGE;
	struct htally_snapshot next = *best;
	double least;

	htally_snapshot_sum(best, pass, planes);
	least = note_doubts(best);
	if (!least)
		return planes->error;
	if (!make_room(&next))
		planes->error = htally_input_no_memory(planes->in);
	while (--tries && least && !planes->error) {
		const struct htally_snapshot before = *best;
		double badness;

		htally_snapshot_sum(&next, pass, planes);
		badness = note_doubts(&next);
		if (badness >= least)
			continue;
		least = badness;
		*best = next;
		next = before;
	}
	free(next.data);
	free(next.notes);
	return planes->error;
}

/* Sums the first @planes->used rows. */
static int sum_rows(struct htally_snapshot *snap, struct planes *planes)
{
	const uint32_t stride = planes->header.stride;
	int ret;

	planes->chunk_rows =
		planes->used <= CHUNK_BYTES / stride ? planes->used : 1;
	planes->chunk = malloc((size_t)planes->chunk_rows * stride);
	if (!planes->chunk)
		return htally_input_no_memory(planes->in);
	ret = sum_best(snap, planes);
	free(planes->chunk);
	return ret;
}

static int read_header(struct planes *planes, uint32_t names)
{
	const struct htally_input *in = planes->in;
	struct htally_counters_header *header = &planes->header;
	const int ret = htally_input_read(in, HTALLY_SECTION_COUNTERS, 0,
					  header, sizeof(*header));

	if (ret)
		return ret;
	if (!header->rows || header->rows > 2 * HTALLY_CPUS_MAX ||
	    !header->stride || header->stride % HTALLY_LINE ||
	    header->stride > CHUNK_BYTES ||
	    header->stride < names * sizeof(struct htally_cell) ||
	    HTALLY_LINE + UINT64_C(2) * header->rows * header->stride !=
		    htally_input_size(in, HTALLY_SECTION_COUNTERS))
		return htally_input_corrupt(in,
					    "the counters have a wrong shape");
	if (!header->used || header->used > header->rows)
		header->used = header->rows;
	return 0;
}

/*
 * [row-taken] Pairs with htally_row_of(), in the host. A sum is done again if
 * a row was taken meanwhile, or it could have a free and not its allocation.
 * arm64: DMB ISHLD.
 */
static int sum_counters(struct htally_snapshot *snap,
			const struct htally_input *in)
{
	struct planes planes = { .in = in };
	int ret = read_header(&planes, snap->count);

	while (!ret && planes.header.used > planes.used) {
		planes.used = planes.header.used;
		ret = sum_rows(snap, &planes);
		if (!ret)
			ret = read_header(&planes, snap->count);
	}
	return ret;
}

/* Sets *@bank to the one in use, and *@names to the ids that a bank has. */
static int find_bank(const struct htally_input *in, uint64_t *bank,
		     uint64_t *names)
{
	const uint64_t size = htally_input_size(in, HTALLY_SECTION_SPARE_PEAKS);
	int ret;

	*bank = 0;
	*names = htally_input_size(in, HTALLY_SECTION_PEAKS) /
		 sizeof(struct htally_mark_words);
	/* The first release had only bank 0. */
	if (!size)
		return 0;
	if (size != htally_spare_peaks_size(*names))
		return htally_input_corrupt(in, "the peaks have a wrong shape");
	ret = htally_input_read(in, HTALLY_SECTION_SPARE_PEAKS,
				size - sizeof(*bank), bank, sizeof(*bank));
	*bank %= HTALLY_PEAK_BANKS;
	return ret;
}

/* Puts a spare bank's words in place of bank 0's. See stats/peaks.h. */
static int load_spare_peaks(const struct htally_snapshot *snap,
			    const struct htally_input *in, uint64_t bank,
			    uint64_t names)
{
	const size_t size = (names + 1) * sizeof(uint64_t);
	uint64_t *words;
	int ret;

	if (names > HTALLY_NAMES_MAX)
		return htally_input_corrupt(in, "there are too many peaks");
	words = malloc(size);
	if (!words)
		return htally_input_no_memory(in);
	ret = htally_input_read(in, HTALLY_SECTION_SPARE_PEAKS,
				(bank - 1) * size, words, size);
	for (uint32_t id = 0; !ret && id < snap->count; id++)
		htally_snapshot_marks(snap)[id].peak = (int64_t)words[id];
	if (!ret)
		snap->data->stats[HTALLY_STAT_PROFILE_PEAK_BYTES] =
			words[names];
	free(words);
	return ret;
}

static int load_figures(const struct htally_snapshot *snap,
			const struct htally_input *in)
{
	union htally_marks *marks = htally_snapshot_marks(snap);
	uint64_t bank, names;
	int ret = find_bank(in, &bank, &names);

	if (!ret)
		ret = htally_input_read(in, HTALLY_SECTION_PEAKS, 0, marks,
					snap->count * sizeof(*marks));
	if (!ret)
		ret = htally_input_read(in, HTALLY_SECTION_STATS, 0,
					snap->data->stats,
					sizeof(snap->data->stats));
	if (!ret && bank)
		ret = load_spare_peaks(snap, in, bank, names);
	for (uint32_t id = 0; !ret && id < snap->count; id++) {
		const int64_t live = htally_snapshot_live(snap, id);
		const int64_t peak =
			htally_mark_decode((uint64_t)marks[id].peak);
		const int64_t high =
			htally_mark_decode((uint64_t)marks[id].high);

		marks[id].peak =
			MAX_OF(peak, htally_peak_floor(&snap->names[id], live));
		marks[id].high = MAX_OF(high, live);
	}
	return ret;
}

/*
 * Since a host last noted the time, its profile may have reached a peak, and a
 * live one may have been idle.
 */
static void bring_time_forward(const struct htally_recording *recording)
{
	const struct htally_host_section *host = &recording->host_section;
	uint64_t *stats = recording->current.data->stats;
	uint64_t *time = &stats[HTALLY_STAT_TIME_NS];
	const uint64_t now = htally_sub_saturating(
		htally_system_ns(CLOCK_MONOTONIC), host->origin_ns);

	*time = MAX_OF(*time, stats[HTALLY_STAT_PROFILE_PEAK_NS]);
	if (recording->host.state == HTALLY_HOST_LIVE && !recording->copied &&
	    !(host->flags & HTALLY_HOST_OWN_CLOCK))
		*time = MAX_OF(*time, now);
}

int htally_load_current(struct htally_recording *recording,
			const struct htally_input *in)
{
	struct htally_snapshot *snap = &recording->current;
	int ret;

	snap->names = recording->names;
	snap->outers = recording->outers;
	snap->count = recording->name_count;
	if (!make_room(snap))
		return htally_input_no_memory(in);
	ret = sum_counters(snap, in);
	if (!ret)
		ret = load_figures(snap, in);
	htally_stats_cap_profile(snap->data->stats);
	bring_time_forward(recording);
	return ret;
}
