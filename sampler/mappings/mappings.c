// SPDX-License-Identifier: MIT
/* Reporting mappings. See stats/mappings/table.h. */
#include <errno.h>
#include <string.h>

#include "sampler/instance/instance.h"
#include "stats/profile/stacks.h"

static int plan(struct htally *tally, const struct htally_opts *opts,
		const struct htally_error *error)
{
	(void)error;
	if (opts->max_mappings == HTALLY_OFF)
		return 0;
	tally->mappings.table.capacity = (uint32_t)opts->max_mappings;
	if (!*opts->record)
		return 0;
	htally_region_plan(&tally->region, HTALLY_SECTION_MAPPINGS,
			   sizeof(struct htally_mappings_section) +
				   opts->max_mappings *
					   sizeof(struct htally_mapping_record),
			   HTALLY_CHILD_ZEROED);
	htally_region_plan(&tally->region, HTALLY_SECTION_ACCOUNT,
			   sizeof(struct htally_account_section),
			   HTALLY_CHILD_ZEROED);
	return 0;
}

static int set_up(struct htally *tally, const struct htally_opts *opts,
		  const struct htally_error *error)
{
	struct htally_mapping_table *table = &tally->mappings.table;

	if (!table->capacity)
		return 0;
	if (*opts->record)
		table->section = htally_region_section(&tally->region,
						       HTALLY_SECTION_MAPPINGS);
	table->room = &tally->region.rooms[HTALLY_SECTION_MAPPINGS];
	return htally_mapping_table_init(table) ?
		       htally_fail_errno(error, -ENOMEM,
					 "can't map the table of mappings") :
		       0;
}

/* A child keeps the table, and has no recording to copy it to. */
static void fork_child(struct htally *tally)
{
	tally->mappings.table.section = NULL;
}

static void tear_down(struct htally *tally)
{
	htally_mapping_table_exit(&tally->mappings.table);
}

__exported const struct htally_part htally_mappings_part = {
	.needs = &htally_alloc_part,
	.plan = plan,
	.set_up = set_up,
	.fork_child = fork_child,
	.tear_down = tear_down,
};

struct htally_mapping_table *htally_mappings_of(struct htally *tally)
{
	return tally->mappings.table.slots &&
			       htally_region_writable(&tally->region) ?
		       &tally->mappings.table :
		       NULL;
}

uint32_t htally_mapping_origin(struct htally_thread *thread, const void *caller)
{
	struct htally *tally = thread->tally;
	struct htally_trace trace = { 0 };
	const int saved = errno;
	struct htally_token *buffer;
	uint32_t stack = 0;

	if (!tally || thread->busy || !htally_mappings_of(tally) ||
	    !tally->profile.kept)
		return 0;
	buffer = htally_alloc_borrow(&tally->alloc, &trace);
	if (!buffer)
		return 0;
	thread->busy = 1;
	htally_alloc_trace(thread, caller, &trace);
	/* The host's walker may have forked. */
	if (htally_mappings_of(tally) &&
	    !htally_stack_add(&tally->profile.stacks, trace.frames, trace.depth,
			      &stack))
		stack = 0;
	htally_token_release(buffer);
	thread->busy = 0;
	errno = saved;
	return stack && trace.cut ? stack | HTALLY_ORIGIN_CUT : stack;
}

void htally_mapping_add(struct htally *tally,
			const struct htally_mapping *mapping)
{
	struct htally_mapping_table *table = htally_mappings_of(tally);
	const uintptr_t start = (uintptr_t)mapping->start;

	if (table && start + mapping->size > start &&
	    mapping->kind >= HTALLY_MAPPING_ANONYMOUS &&
	    mapping->kind <= HTALLY_MAPPING_OWN)
		htally_mapping_table_add(table, mapping);
}

static const void *pointer_to(uint64_t address)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (const void *)(uintptr_t)address;
}

bool htally_mapping_find(struct htally *tally, const void *address,
			 struct htally_mapping *out)
{
	const struct htally_mapping_table *table = htally_mappings_of(tally);
	struct htally_mapping_record record;

	if (!table ||
	    !htally_mapping_table_find(table, (uintptr_t)address, &record))
		return false;
	*out = (struct htally_mapping){
		.start = pointer_to(record.start),
		.size = record.end - record.start,
		.witness = pointer_to(record.witness),
		.kind = htally_mapping_kind(&record),
		.origin = record.origin,
	};
	return true;
}

uint64_t htally_unmap_begin(struct htally *tally)
{
	struct htally_mapping_table *table = htally_mappings_of(tally);

	return table ? htally_mapping_table_begin(table) : 0;
}

void htally_unmap_end(struct htally *tally, uint64_t ticket, const void *start,
		      size_t size)
{
	struct htally_mapping_table *table = htally_mappings_of(tally);

	if (table && ticket)
		htally_mapping_table_end(
			table, ticket, (uintptr_t)start,
			htally_add_saturating((uintptr_t)start, size));
}

void htally_mappings_inherit(struct htally *tally, struct htally *parent)
{
	struct htally_mapping_table *table = htally_mappings_of(tally);
	const struct htally_mapping_table *from = htally_mappings_of(parent);

	for (uint32_t i = 0; table && from && i < from->used; i++) {
		struct htally_mapping_record record;

		if (!htally_mapping_table_get(from, i, &record) ||
		    htally_mapping_kind(&record) == HTALLY_MAPPING_OWN)
			continue;
		if (tally->growth.reserve)
			tally->growth.reserve(tally);
		record.origin = HTALLY_ORIGIN_INHERITED;
		htally_mapping_table_adopt(table, &record);
	}
}

void htally_account_allocator(struct htally *tally, const char *name)
{
	struct htally_mappings *mappings = &tally->mappings;
	const size_t size = sizeof(mappings->allocator);

	if (!htally_mappings_of(tally) || !name)
		return;
	memset(mappings->allocator, 0, size);
	memcpy(mappings->allocator, name, strnlen(name, size - 1));
	if (mappings->table.section)
		memcpy(mappings->table.section->allocator, mappings->allocator,
		       size);
}
