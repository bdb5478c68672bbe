// SPDX-License-Identifier: MIT
/* The counts that are not inline: atomic ones, first ones, and gauges. */
#include "purposes/counters.h"

#include "lib/process.h"

/* The gate's words count these, from one before the plane: so none is 0. */
#define WORD_BYTES sizeof(uint64_t)

static uint32_t word_for(const struct htally_counters *counters, uint32_t row)
{
	return (uint32_t)((size_t)row * counters->stride / WORD_BYTES) + 1;
}

static struct htally_cell *cell_at(const struct htally_purpose *purpose,
				   enum htally_side side, uint32_t word)
{
	return (void *)((char *)purpose->cells[side] + word * WORD_BYTES);
}

__cold void htally_counter_init(struct htally_counter *counter,
				const struct htally_counters *counters,
				uint32_t id)
{
	counter->counters = counters;
	counter->id = id;
	counter->fast.gate = htally_gate_words(counters)->cpus;
	for (uint32_t side = 0; side < 2; side++)
		counter->fast.cells[side] =
			(char *)htally_per_cpu(counters->planes[side] + id, 0,
					       0) -
			WORD_BYTES;
}

/* Not sched_getcpu(), which without rseq may be a system call. */
static uint32_t guess_cpu(const struct htally_counters *counters)
{
#ifdef __x86_64__
	if (counters->rdpid) {
		uint64_t cpu;

		__asm__ __volatile__("rdpid %0" : "=r"(cpu));
		/* The node is in the bits above. */
		return cpu & 0xfff;
	}
#else
	(void)counters;
#endif
	/* Few values, so that they touch one page of the gate. */
	return (htally_thread_id() >> 12) * UINT64_C(0x9e3779b97f4a7c15) >> 54;
}

/* Returns the word for the atomic counts of @cpu, and opens the gate to it. */
static uint32_t admit(const struct htally_counters *counters, uint32_t cpu)
{
	struct htally_gate_words *gate = htally_gate_words(counters);
	const bool has_own = cpu < counters->cpus;
	const uint32_t place =
		has_own ? counters->shards + cpu : cpu & (counters->shards - 1);
	const int32_t row = htally_row_of(counters, &counters->places[place]);
	uint32_t shared;

	if (row < 0)
		return word_for(counters, 0);
	/* Few sequences are interrupted, so one row does for all of them. */
	shared = word_for(counters, has_own ? 0 : row);
	/*
	 * [row-taken] Both pair with the load of the word in a count. Without
	 * that another thread could count in a row that sums don't yet read.
	 * arm64: STLR.
	 */
	if (has_own)
		store_release(&gate->cpus[cpu], word_for(counters, row));
	store_release(&gate->atomic[cpu], shared);
	return shared;
}

static inline void add_to(struct htally_cell *cell, uint64_t units,
			  uint64_t calls)
{
	/*
	 * [count-sum] Both pair with the fences in htally_sum(). Without that
	 * a sum could see a free and not the allocation before it, and show a
	 * negative live value. arm64: LDADDL.
	 */
	add_release(&cell->units, units);
	add_release(&cell->calls, calls);
}

static __noinline void count_first(struct htally_counter *counter,
				   enum htally_side side, uint64_t units,
				   uint64_t calls, uint32_t cpu)
{
	const struct htally_counters *counters = counter->counters;

	if (htally_region_writable(counters->region))
		add_to(cell_at(&counter->fast, side, admit(counters, cpu)),
		       units, calls);
	/* All its handles are one, so threads would fight over the stash. */
	else if (!counters->region->off)
		add_to(&counter->stash[side], units, calls);
}

static inline void count_as(struct htally_counter *counter,
			    enum htally_side side, uint64_t units,
			    uint64_t calls, uint32_t cpu)
{
	const struct htally_gate_words *gate =
		(const void *)((const char *)counter->fast.gate -
			       offsetof(struct htally_gate_words, cpus));
	/* [row-taken] Pairs with admit(). arm64: LDAR. */
	const uint32_t word = load_acquire(&gate->atomic[cpu]);

	if (likely(word))
		add_to(cell_at(&counter->fast, side, word), units, calls);
	else
		count_first(counter, side, units, calls, cpu);
}

/* Apart, since its call would make every atomic count save registers. */
static __noinline void count_by_guess(struct htally_counter *counter,
				      enum htally_side side, uint64_t units,
				      uint64_t calls)
{
	count_as(counter, side, units, calls, guess_cpu(counter->counters));
}

void htally_count_atomic(struct htally_purpose *purpose, enum htally_side side,
			 uint64_t units, uint64_t calls)
{
	struct htally_counter *counter = (struct htally_counter *)purpose;
	uint32_t cpu = UINT32_MAX;

#if defined(HTALLY_HAVE_RSEQ_PATH) && defined(__x86_64__)
	__asm__ __volatile__("movl %%fs:4(%1), %0"
			     : "=r"(cpu)
			     : "r"(htally_libc_rseq_offset));
#elif defined(HTALLY_HAVE_RSEQ_PATH)
	cpu = load_relaxed(
		(const uint32_t *)((char *)__builtin_thread_pointer() +
				   htally_libc_rseq_offset + 4));
#endif
	if (likely(cpu < HTALLY_CPUS_MAX))
		count_as(counter, side, units, calls, cpu);
	else
		count_by_guess(counter, side, units, calls);
}

/*
 * A gauge uses one cell of its column. The others stay zero, so the column's
 * sum is its value.
 */
void htally_gauge_set(struct htally_gauge *gauge, int64_t value)
{
	struct htally_counter *counter = (struct htally_counter *)gauge;
	const struct htally_counters *counters = counter->counters;
	struct htally_cell *cell = &counter->stash[HTALLY_SIDE_ADDED];

	if (counters->region->off)
		return;
	if (htally_region_writable(counters->region))
		cell = cell_at(&counter->fast, HTALLY_SIDE_ADDED,
			       word_for(counters, 0));
	store_relaxed(&cell->units, (uint64_t)value);
	store_relaxed(&cell->calls, 1);
}

__cold void htally_counter_unstash(struct htally_counter *counter, bool gauge)
{
	for (uint32_t side = 0; side < 2; side++) {
		const struct htally_cell held = counter->stash[side];

		if (!held.units && !held.calls)
			continue;
		counter->stash[side] = (struct htally_cell){ 0 };
		if (gauge)
			htally_gauge_set((struct htally_gauge *)counter,
					 (int64_t)held.units);
		else
			htally_count_atomic(&counter->fast, side, held.units,
					    held.calls);
	}
}
