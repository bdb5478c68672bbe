/* SPDX-License-Identifier: MIT */
/*
 * The counters. The section holds two planes, added and then removed. A plane
 * is made of rows, and a row has a cell for each name.
 *
 * A row belongs to one *place*: a CPU, which writes it only in restartable
 * sequences; a shard, written only with atomic adds; or a local, which one
 * thread owns. The kinds of add would lose updates if they shared a word. A
 * place takes the next free row when it first counts, and keeps it. So the rows
 * in use lie together, and a sum reads no others. Row 0 is the first shard's,
 * and takes the counts of any place that has no row yet.
 */
#ifndef HTALLY_PURPOSES_COUNTERS_H
#define HTALLY_PURPOSES_COUNTERS_H

#include <heaptally/counters.h>

#include "lib/region.h"
#include "purposes/cpu.h"

#define HTALLY_LOCALS_MAX 4096
/* In a longer chain of forks, locals count per CPU. */
#define HTALLY_GENERATIONS 1023
/* A plane has a multiple of this many rows, so a sum can take them in groups. */
#define HTALLY_ROW_GROUP 4

struct htally_cell {
	uint64_t units;
	uint64_t calls;
} __attribute__((aligned(16)));

/* The planes follow it, at HTALLY_LINE. */
struct htally_counters_header {
	uint32_t rows;
	uint32_t stride; /* bytes from row to row */
	uint32_t used;	 /* no later row has a count; 0 in the first release */
};

struct htally_gate_words {
	struct htally_gate region;
	/* Only that of this process is true; see local.c. */
	bool generations[HTALLY_GENERATIONS];
	uint32_t cpus[UINT16_MAX + 1]; /* see struct htally_purpose */
	/* The same, for the row that takes a CPU's atomic adds. */
	uint32_t atomic[HTALLY_CPUS_MAX];
};

struct htally_place {
	uint32_t row; /* plus 1; 0 if it has none yet */
	bool held;    /* by a struct htally_local */
};

struct htally_counters {
	const struct htally_region *region;
	struct htally_cell __percpu *planes[2];
	struct htally_place *places; /* the shards, the CPUs, the locals */
	intptr_t rseq_offset;
	uint32_t stride;
	uint32_t shards; /* a power of two */
	uint32_t cpus;
	uint32_t locals;
	uint32_t rows;
	uint32_t taken;	   /* of the rows; may pass their number */
	uint32_t reserved; /* the rows that have room in the file; 0 for all */
	uint32_t permits;  /* those given out, while there is such a limit */
	uint32_t generation; /* the forks between htally_new() and here */
	bool rdpid;
};

/* What a public handle of any kind points to. */
struct htally_counter {
	struct htally_purpose fast;
	const struct htally_counters *counters;
	uint32_t id;
	/* Counts made in a child while the gate is shut. */
	struct htally_cell stash[2];
};

static inline struct htally_cell *
htally_per_cpu(struct htally_cell __percpu *cell, size_t stride, uint32_t row)
{
	return (void *)((char __force *)cell + stride * row);
}

static inline struct htally_gate_words *
htally_gate_words(const struct htally_counters *counters)
{
	return (struct htally_gate_words *)counters->region->gate;
}

/*
 * The rows that a sum must read. [row-taken] Pairs with htally_row_of(). Each
 * pass asks again after its fence, or it could see a free and miss the row of
 * its allocation. arm64: LDAR.
 */
static inline uint32_t htally_rows_used(const struct htally_counters *counters)
{
	const uint32_t taken = load_acquire(&counters->taken);

	return MIN_OF(taken, counters->rows);
}

/* Set counters->locals first. */
void htally_counters_plan(struct htally_counters *counters,
			  struct htally_region *region, uint32_t names,
			  uint32_t cpus, bool rseq);
int htally_counters_init(struct htally_counters *counters);
void htally_counters_exit(struct htally_counters *counters);
/* Adds the rows in use to the copy that the region has just made. */
void htally_counters_fork_prepare(const struct htally_counters *counters);
/* Once the child has a region of its own. Every local loses its row. */
void htally_counters_fork_child(struct htally_counters *counters);

/* Takes a row if need be. -1 while another thread is doing so. Wait-free. */
int32_t htally_row_of(const struct htally_counters *counters,
		      struct htally_place *place);

void htally_counter_init(struct htally_counter *counter,
			 const struct htally_counters *counters, uint32_t id);
/* In a child, once the gate is open again. */
void htally_counter_unstash(struct htally_counter *counter, bool gauge);

#endif
