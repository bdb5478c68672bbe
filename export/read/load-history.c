// SPDX-License-Identifier: MIT
/*
 * Loading the ring and the timeline as one history. A row's high moves from
 * the ring to the timeline's open highs, and from there to a kept snapshot.
 * They are read in that order, so a live host can't move one past the reader.
 */
#include <stdlib.h>
#include <string.h>

#include "export/read/reader.h"
#include "export/record/timeline.h"
#include "export/ring.h"
#include "lib/delay.h"

#define HISTORY_BYTES_MAX (UINT64_C(1) << 30)
#define SLOTS_MAX ((1 << 20) + HTALLY_RING_SPARES)
/* Merges come ever more rarely, so a second attempt nearly always holds. */
#define TIMELINE_ATTEMPTS 16
/* A host that laps the reader each time leaves it with the timeline alone. */
#define RING_ATTEMPTS 4

struct loader {
	struct htally_recording *recording;
	const struct htally_input *in;
	size_t room;
	uint64_t bytes;
};

static uint64_t number_of(const struct htally_snapshot *snap)
{
	return snap->data->stats[HTALLY_STAT_SAMPLE];
}

/* Consecutive among published snapshots. */
static uint64_t position_of(const struct htally_snapshot *snap)
{
	return number_of(snap) - snap->data->stats[HTALLY_STAT_DROPPED];
}

static int by_number(const void *a, const void *b)
{
	return (number_of(a) > number_of(b)) - (number_of(a) < number_of(b));
}

/* Takes snapshots @from up to @to out of the history. */
static void drop(struct loader *loader, size_t from, size_t to)
{
	struct htally_recording *recording = loader->recording;

	if (from == to)
		return;
	for (size_t i = from; i < to; i++) {
		loader->bytes -=
			htally_snapshot_data_size(recording->history[i].count);
		free(recording->history[i].data);
	}
	memmove(recording->history + from, recording->history + to,
		(recording->history_count - to) * sizeof(*recording->history));
	recording->history_count -= to - from;
}

static int make_room(struct loader *loader, size_t size)
{
	struct htally_recording *recording = loader->recording;
	struct htally_snapshot *grown;

	if (loader->bytes + size > HISTORY_BYTES_MAX)
		return htally_fail(&loader->in->error, -EFBIG,
				   "the recording's history is over 1 GiB");
	if (recording->history_count < loader->room)
		return 0;
	grown = realloc(recording->history,
			(2 * loader->room + 64) * sizeof(*grown));
	if (!grown)
		return htally_input_no_memory(loader->in);
	recording->history = grown;
	loader->room = 2 * loader->room + 64;
	return 0;
}

/* Appends the snapshot at @offset. Returns 1 if it doesn't fit in @limit. */
static int append(struct loader *loader, enum htally_section id,
		  uint64_t offset, uint64_t limit)
{
	struct htally_recording *recording = loader->recording;
	struct htally_snapshot snap = { 0 };
	size_t size;
	int ret = htally_input_read(loader->in, id, offset, &snap.count,
				    sizeof(snap.count));

	if (ret)
		return ret;
	size = htally_snapshot_data_size(snap.count);
	if (snap.count > HTALLY_NAMES_MAX || size > limit)
		return 1;
	ret = make_room(loader, size);
	if (ret)
		return ret;
	snap.data = malloc(size);
	if (!snap.data)
		return htally_input_no_memory(loader->in);
	recording->history[recording->history_count++] = snap;
	loader->bytes += size;
	ret = htally_input_read(loader->in, id, offset, snap.data, size);
	return ret ? ret : !number_of(&snap);
}

/* Not ck_sequence_read_begin(), which would spin on a killed writer. */
static int load_slot(struct loader *loader, uint64_t offset, uint64_t size)
{
	const size_t count = loader->recording->history_count;
	struct htally_slot_header before, after;
	int ret, misfit;

	/*
	 * [slot-sequence] Pairs with htally_ring_claim(). The count is read
	 * before the data and after it, or a snapshot that was being
	 * overwritten could pass for whole. arm64: DMB ISHLD.
	 */
	ret = htally_input_read(loader->in, HTALLY_SECTION_RING, offset,
				&before, sizeof(before));
	if (ret || !before.sequence.sequence || before.sequence.sequence % 2)
		return ret;
	htally_delay(HTALLY_DELAY_SLOT_READ);
	misfit = append(loader, HTALLY_SECTION_RING, offset + sizeof(before),
			size - sizeof(before));
	if (misfit < 0)
		return misfit;
	ret = htally_input_read(loader->in, HTALLY_SECTION_RING, offset, &after,
				sizeof(after));
	if (ret)
		return ret;
	if (after.sequence.sequence != before.sequence.sequence)
		drop(loader, count, loader->recording->history_count);
	else if (misfit)
		return htally_input_corrupt(loader->in,
					    "a snapshot is damaged");
	return 0;
}

static int sort(struct loader *loader)
{
	const struct htally_recording *recording = loader->recording;

	if (recording->history_count)
		qsort(recording->history, recording->history_count,
		      sizeof(*recording->history), by_number);
	for (size_t i = 1; i < recording->history_count; i++)
		if (!by_number(&recording->history[i - 1],
			       &recording->history[i]))
			return htally_input_corrupt(
				loader->in, "two snapshots have one number");
	return 0;
}

/*
 * Slots are read one by one as the host turns the ring, which leaves gaps. Up
 * to @newest, the last sample begun before the first read, a gap is a snapshot
 * that was overwritten: the timeline has been fed it and all before it. It has
 * been fed the spares as well.
 */
static void keep_last_run(struct loader *loader, uint64_t newest,
			  uint32_t history)
{
	const struct htally_recording *recording = loader->recording;
	const struct htally_snapshot *all = recording->history;
	size_t end = recording->history_count, start;

	while (end && number_of(&all[end - 1]) > newest)
		end--;
	start = end ? end - 1 : 0;
	while (start && end - start < history &&
	       position_of(&all[start - 1]) + 1 == position_of(&all[start]))
		start--;
	drop(loader, end, recording->history_count);
	drop(loader, 0, start);
}

static int load_slots(struct loader *loader,
		      const struct htally_ring_header *ring, bool *lapped)
{
	const struct htally_recording *recording = loader->recording;
	uint64_t newest;
	int ret = htally_input_read(loader->in, HTALLY_SECTION_STATS,
				    HTALLY_STAT_SAMPLE * sizeof(newest),
				    &newest, sizeof(newest));

	for (uint32_t i = 0; !ret && i < ring->slots; i++)
		ret = load_slot(loader, HTALLY_LINE + i * ring->slot_size,
				ring->slot_size);
	if (!ret)
		ret = sort(loader);
	if (ret || !recording->history_count)
		return ret;
	keep_last_run(loader, newest, ring->history);
	*lapped = !recording->history_count;
	return 0;
}

static int load_ring(struct loader *loader)
{
	const uint64_t size =
		htally_input_size(loader->in, HTALLY_SECTION_RING);
	struct htally_ring_header ring;
	bool lapped = true;
	int ret = htally_input_read(loader->in, HTALLY_SECTION_RING, 0, &ring,
				    sizeof(ring));

	if (ret)
		return ret;
	if (!ring.history || ring.history > ring.slots ||
	    ring.slots > SLOTS_MAX ||
	    ring.slot_size < sizeof(struct htally_slot_header) +
				     htally_snapshot_data_size(0) ||
	    ring.slot_size > UINT32_MAX ||
	    HTALLY_LINE + ring.slots * ring.slot_size != size)
		return htally_input_corrupt(loader->in,
					    "the ring has a wrong shape");
	for (uint32_t i = 0; !ret && lapped && i < RING_ATTEMPTS; i++) {
		lapped = false;
		ret = load_slots(loader, &ring, &lapped);
	}
	return ret;
}

static int read_timeline_head(const struct htally_input *in,
			      struct htally_timeline_section *head)
{
	const uint64_t size = htally_input_size(in, HTALLY_SECTION_TIMELINE);
	/*
	 * [timeline-state] Pairs with expose(). It is read before an area and
	 * after it, or we could miss a merge that overwrote the area.
	 * arm64: DMB ISHLD.
	 */
	const int ret = htally_input_read(in, HTALLY_SECTION_TIMELINE, 0, head,
					  sizeof(*head));

	if (!ret &&
	    (head->capacity > HTALLY_NAMES_MAX || head->area_size > size ||
	     htally_timeline_used(head->state) > head->area_size ||
	     htally_timeline_area(head->capacity, head->area_size, 1) +
			     head->area_size !=
		     size))
		return htally_input_corrupt(in,
					    "the timeline has a wrong shape");
	return ret;
}

/* Returns 1 if a merge got in the way. */
static int load_area(struct loader *loader)
{
	const struct htally_recording *recording = loader->recording;
	struct htally_timeline_section head, after;
	uint64_t offset, end;
	int misfit = 0;
	int ret = read_timeline_head(loader->in, &head);

	if (ret)
		return ret;
	offset = htally_timeline_area(head.capacity, head.area_size,
				      htally_timeline_merges(head.state));
	end = offset + htally_timeline_used(head.state);
	while (offset < end &&
	       !(misfit = append(loader, HTALLY_SECTION_TIMELINE, offset,
				 end - offset)))
		offset += htally_snapshot_data_size(
			recording->history[recording->history_count - 1].count);
	ret = misfit < 0 ? misfit : read_timeline_head(loader->in, &after);
	if (ret)
		return ret;
	if (htally_timeline_merges(after.state) !=
	    htally_timeline_merges(head.state))
		return 1;
	return misfit ? htally_input_corrupt(loader->in,
					     "the timeline is damaged") :
			0;
}

/* @snap is the first after the timeline's last. */
static void take_open_highs(const struct htally_snapshot *snap,
			    const uint64_t *open)
{
	union htally_marks *marks = htally_snapshot_marks(snap);

	for (uint32_t id = 0; id < snap->count; id++)
		marks[id].high =
			MAX_OF(marks[id].high, htally_mark_decode(open[id]));
}

static int load_kept(struct loader *loader, const uint64_t *open)
{
	const struct htally_recording *recording = loader->recording;
	const size_t recent = recording->history_count;
	uint64_t last = 0;
	size_t covered = 0;
	int ret = 1;

	for (uint32_t i = 0; ret > 0 && i < TIMELINE_ATTEMPTS; i++) {
		drop(loader, recent, recording->history_count);
		ret = load_area(loader);
	}
	if (ret > 0)
		return htally_fail(&loader->in->error, -EAGAIN,
				   "the recording changes too fast to be read");
	if (ret)
		return ret;
	if (recording->history_count > recent)
		last = position_of(
			&recording->history[recording->history_count - 1]);
	while (covered < recent &&
	       position_of(&recording->history[covered]) <= last)
		covered++;
	if (covered < recent &&
	    position_of(&recording->history[covered]) > last + 1)
		take_open_highs(&recording->history[covered], open);
	drop(loader, 0, covered);
	return sort(loader);
}

static int load_timeline(struct loader *loader)
{
	const struct htally_recording *recording = loader->recording;
	uint32_t count = 0;
	uint64_t *open;
	int ret;

	for (size_t i = 0; i < recording->history_count; i++)
		count = MAX_OF(count, recording->history[i].count);
	open = calloc(count + 1, sizeof(*open));
	if (!open)
		return htally_input_no_memory(loader->in);
	/*
	 * [timeline-state] The open highs are read first. The host clears them
	 * only after exposing the snapshot that took them, so in the other
	 * order a spike could be in neither. arm64: DMB ISHLD.
	 */
	ret = htally_input_read(loader->in, HTALLY_SECTION_TIMELINE,
				sizeof(struct htally_timeline_section), open,
				count * sizeof(*open));
	if (!ret)
		ret = load_kept(loader, open);
	free(open);
	return ret;
}

int htally_load_history(struct htally_recording *recording,
			const struct htally_input *in)
{
	struct loader loader = { .recording = recording, .in = in };
	const int ret = load_ring(&loader);

	if (ret || !htally_input_size(in, HTALLY_SECTION_TIMELINE))
		return ret;
	return load_timeline(&loader);
}
