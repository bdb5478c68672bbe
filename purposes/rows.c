// SPDX-License-Identifier: MIT
/* Laying the counters out, and handing out their rows. See counters.h. */
#include "purposes/counters.h"

#include <errno.h>

#include "lib/delay.h"
#include "lib/vm.h"

/* Beside rseq, shards only take the counts of CPUs past max-cpus. */
#define FALLBACK_SHARDS_MAX 64
/* In place of a row, while one is being taken. */
#define TAKING UINT32_MAX

static uint32_t places_of(const struct htally_counters *counters)
{
	return counters->shards + counters->cpus + counters->locals;
}

static size_t places_size(const struct htally_counters *counters)
{
	return places_of(counters) * sizeof(*counters->places);
}

static size_t plane_size(const struct htally_counters *counters)
{
	return (size_t)counters->rows * counters->stride;
}

static struct htally_counters_header *
header_of(const struct htally_counters *counters)
{
	return htally_region_section(counters->region, HTALLY_SECTION_COUNTERS);
}

__cold void htally_counters_plan(struct htally_counters *counters,
				 struct htally_region *region, uint32_t names,
				 uint32_t cpus, bool rseq)
{
	region->gate_size = sizeof(struct htally_gate_words);
	counters->region = region;
	counters->rseq_offset = rseq ? htally_cpu_rseq_offset() : 0;
	counters->rdpid = htally_cpu_has_rdpid();
	counters->stride =
		htally_align(names * sizeof(struct htally_cell), HTALLY_LINE);
	counters->cpus = counters->rseq_offset ? cpus : 0;
	if (counters->rseq_offset)
		cpus = MIN_OF(cpus, FALLBACK_SHARDS_MAX);
	for (counters->shards = 2; counters->shards < cpus;)
		counters->shards *= 2;
	counters->rows = htally_align(places_of(counters), HTALLY_ROW_GROUP);
	htally_region_plan(region, HTALLY_SECTION_COUNTERS,
			   HTALLY_LINE + 2 * plane_size(counters),
			   HTALLY_CHILD_COPY_PART);
}

static void mark_generation(const struct htally_counters *counters, bool ours)
{
	if (counters->generation < HTALLY_GENERATIONS)
		htally_gate_words(counters)->generations[counters->generation] =
			ours;
}

static void write_header(const struct htally_counters *counters)
{
	*header_of(counters) = (struct htally_counters_header){
		.rows = counters->rows,
		.stride = counters->stride,
		.used = counters->taken,
	};
}

__cold int htally_counters_init(struct htally_counters *counters)
{
	char *plane = (char *)header_of(counters) + HTALLY_LINE;

	counters->places = htally_vm_table(places_size(counters));
	if (!counters->places)
		return -ENOMEM;
	write_header(counters);
	for (uint32_t side = 0; side < 2; side++)
		counters->planes[side] =
			(struct htally_cell __percpu __force
				 *)(plane + side * plane_size(counters));
	htally_row_of(counters, counters->places);
	mark_generation(counters, true);
	return 0;
}

void htally_counters_exit(struct htally_counters *counters)
{
	htally_vm_unmap(counters->places, places_size(counters));
}

/* Sums read each row that is taken, so none may be taken beyond the room. */
static bool get_permit(const struct htally_counters *counters)
{
	const uint32_t reserved = load_relaxed(&counters->reserved);
	uint32_t *permits = (uint32_t *)&counters->permits;

	if (!reserved)
		return true;
	if (load_relaxed(permits) >= reserved)
		return false;
	if (add_relaxed(permits, 1) < reserved)
		return true;
	add_relaxed(permits, UINT32_MAX);
	return false;
}

int32_t htally_row_of(const struct htally_counters *counters,
		      struct htally_place *place)
{
	/*
	 * [row-taken] As below, for a thread that finds the row ready.
	 * arm64: LDAR.
	 */
	uint32_t row = load_acquire(&place->row);

	if (!row && cas_seq(&place->row, &row, TAKING)) {
		if (!get_permit(counters)) {
			store_relaxed(&place->row, 0);
			return -1;
		}
		/*
		 * [row-taken] Pairs with htally_rows_used(), and with
		 * sum_counters() in another process: both numbers are raised
		 * before anyone can count in the row. The file's goes first, so
		 * that it never lags while a thread is stopped between the two.
		 * arm64: LDADDAL, STLR.
		 */
		add_seq(&header_of(counters)->used, 1);
		htally_delay(HTALLY_DELAY_ROW);
		row = add_seq((uint32_t *)&counters->taken, 1) + 1;
		store_release(&place->row, row);
	}
	/* Rows run out only if forks have caught threads in the act. */
	return row <= counters->rows ? (int32_t)row - 1 : -1;
}

/* Frees first, and each plane by the rows in use then, as a sum would. */
__cold void htally_counters_fork_prepare(const struct htally_counters *counters)
{
	for (uint32_t side = 2; side--;)
		htally_region_copy_part(
			counters->region, HTALLY_SECTION_COUNTERS,
			HTALLY_LINE + side * plane_size(counters),
			(size_t)htally_rows_used(counters) * counters->stride);
}

__cold void htally_counters_fork_child(struct htally_counters *counters)
{
	for (uint32_t i = 0; i < places_of(counters); i++) {
		struct htally_place *place = &counters->places[i];

		/* A needless store would copy the page. */
		if (place->held)
			place->held = false;
		if (place->row == TAKING)
			place->row = 0;
	}
	write_header(counters);
	mark_generation(counters, false);
	counters->generation++;
	mark_generation(counters, true);
}
