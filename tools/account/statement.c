// SPDX-License-Identifier: MIT
#include "tools/account/statement.h"

#include <heaptally/census.h>
#include <inttypes.h>
#include <string.h>

#include "export/read/mappings.h"
#include "export/read/pins.h"
#include "stats/mappings/look.h"
#include "stats/mappings/paint.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"

#define SHARE_WORTH_A_WORD (64 << 10)

enum account_part maker_part(const struct maker *maker)
{
	return maker->kind == HTALLY_MAPPING_STACK ? ACCOUNT_STACKS :
	       maker->kind == HTALLY_MAPPING_FILE  ? ACCOUNT_FILES :
						     ACCOUNT_MAPPINGS;
}

const char *maker_kind_name(const struct maker *maker)
{
	static const char *const names[] = {
		[HTALLY_MAPPING_ANONYMOUS] = "anonymous",
		[HTALLY_MAPPING_SHARED] = "shared",
		[HTALLY_MAPPING_FILE] = "file",
		[HTALLY_MAPPING_STACK] = "stack",
	};

	return names[maker->kind];
}

const char *account_part_name(const struct account *account,
			      enum account_part part)
{
	static const char *const names[ACCOUNT_PARTS] = {
		"live",	  "pinned waste", "free but kept", "mappings",
		"stacks", "files",	  "ours",	   "unexplained",
	};

	if (part != ACCOUNT_KEPT || account->split == ACCOUNT_SPLIT_ALL)
		return names[part];
	return account->split == ACCOUNT_SPLIT_LIVE ? "pinned or free" :
						      "the allocator's";
}

/* For mappings that have shrunk since their resident pages were counted. */
static void take_size_as_read(struct htally_weighed *item,
			      const struct htally_reading *reading)
{
	for (size_t i = 0; i < reading->share_count; i++) {
		const struct htally_mapped_share *share = &reading->shares[i];

		if (share->origin != item->record.origin ||
		    share->kind != htally_mapping_kind(&item->record))
			continue;
		item->mapped = share->mapped;
		item->count = share->count;
	}
}

/*
 * What is mapped comes from the table, which is exact to the last call. But only
 * a reading can tell which threads' stacks libc still has, or what once was.
 */
static size_t weigh(struct htally_weighed *items,
		    const struct htally_loaded_mappings *mappings,
		    const struct htally_reading *reading)
{
	const bool latest = reading->time_ns == mappings->reading.time_ns;
	struct htally_painter painter;
	struct htally_painted span;
	size_t count = 0;

	for (size_t i = 0; latest && i < mappings->count; i++)
		items[count++] =
			(struct htally_weighed){ .record =
							 mappings->records[i] };
	painter = htally_paint(items, count);
	while (htally_paint_next(&painter, &span))
		;
	for (size_t i = 0; reading->check && i < count; i++)
		if (htally_mapping_kind(&items[i].record) ==
		    HTALLY_MAPPING_STACK)
			items[i].mapped = items[i].count = 0;
	for (size_t i = 0; i < reading->share_count; i++) {
		const struct htally_mapped_share *share = &reading->shares[i];
		const bool own = !latest || share->kind == HTALLY_MAPPING_STACK;

		items[count++] = (struct htally_weighed){
			.record.origin = share->origin,
			.record.order = share->kind,
			.bytes = share->resident,
			.mapped = own ? share->mapped : 0,
			.count = own ? share->count : 0,
		};
	}
	count = htally_weighed_merge(items, count);
	for (size_t i = 0; i < count; i++)
		if (items[i].bytes > items[i].mapped)
			take_size_as_read(&items[i], reading);
	return count;
}

static int by_weight(const void *left, const void *right)
{
	const struct maker *a = left, *b = right;

	if (a->resident != b->resident)
		return a->resident < b->resident ? 1 : -1;
	return (a->mapped < b->mapped) - (a->mapped > b->mapped);
}

/* An unrolled loop has many addresses for one line. */
static uint64_t line_key(const struct symbol *symbol)
{
	return htally_hash_bytes(htally_hash_bytes(symbol->line, symbol->name,
						   strlen(symbol->name)),
				 symbol->file, strlen(symbol->file));
}

/* Stacks that differ only in what is not shown become one. */
static void add_maker(struct makers *makers, struct map *seen,
		      const struct htally_weighed *item,
		      const struct symbol *const *stack, size_t depth)
{
	uint64_t key[MAKER_DEPTH + 1] = { htally_mapping_kind(&item->record) };
	struct maker *maker;
	size_t *place;

	for (size_t i = 0; i < depth; i++)
		key[i + 1] = line_key(stack[i]);
	place = map_get(seen, key, sizeof(key));
	if (!place) {
		place = map_add(seen, key, sizeof(key), sizeof(*place));
		*place = makers->count++;
		maker = &makers->items[*place];
		*maker = (struct maker){ .kind = (uint32_t)key[0],
					 .depth = depth };
		for (size_t i = 0; i < depth; i++)
			maker->stack[i] = stack[i];
	}
	maker = &makers->items[*place];
	maker->resident += item->bytes;
	maker->mapped += item->mapped;
	maker->count += item->count;
}

static struct makers name_makers(const struct htally_weighed *items,
				 size_t count, struct profile *profile,
				 size_t most)
{
	struct makers makers = { .items = cli_resize(NULL, count + 1,
						     sizeof(*makers.items)) };
	struct map seen = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct symbol *const *stack;
		size_t depth;

		if (!items[i].bytes && !items[i].mapped)
			continue;
		depth = profile_symbols(
			profile,
			htally_origin_site(profile->recording->mappings,
					   items[i].record.origin),
			most, &stack);
		add_maker(&makers, &seen, &items[i], stack, depth);
	}
	qsort(makers.items, makers.count, sizeof(*makers.items), by_weight);
	map_free(&seen);
	return makers;
}

static void find_makers(struct statement *statement,
			const struct htally_reading *reading,
			struct profile *profile)
{
	const struct htally_loaded_mappings *mappings =
		profile->recording->mappings;
	struct htally_weighed *items = cli_resize(
		NULL, mappings->count + HTALLY_READING_SHARES, sizeof(*items));
	const size_t count = weigh(items, mappings, reading);

	statement->makers = name_makers(items, count, profile, MAKER_DEPTH);
	statement->brief =
		name_makers(items, count, profile, MAKER_BRIEF_DEPTH);
	free(items);
}

static void say_when(struct statement *statement, const struct target *target)
{
	const struct account *account = &statement->account;
	const bool live = target_host(target)->state == HTALLY_HOST_LIVE;
	const size_t size = sizeof(statement->when);

	if (account->cut_short)
		snprintf(statement->when, size, "at %.10s, before it died",
			 human_time(account->time_ns).text);
	else if (account->age_ns <= STATEMENT_FRESH_NS)
		snprintf(statement->when, size, "%s",
			 !live	      ? "at the end" :
			 target->pack ? "when packed" :
					"now");
	else
		snprintf(statement->when, size, "at %.10s, %.10s %s",
			 human_time(account->time_ns).text,
			 human_time(account->age_ns).text,
			 !live	      ? "before the end" :
			 target->pack ? "before it was packed" :
					"ago");
}

static void add_limit(struct statement *statement, const char *sentence)
{
	char *before = statement->limits;

	statement->limits =
		cli_format("%s%s%s", before, *before ? " " : "", sentence);
	free(before);
}

static const char *why_unsplit(const struct account *account,
			       const struct htally_recording *recording)
{
	const struct htally_loaded_pins *pins = recording->pins;

	if (account->split == ACCOUNT_SPLIT_LIVE &&
	    htally_spaces_are_apart(&recording->current))
		return htally_recording_takes_census(recording) ?
			       "How much of the runtime's heap is pinned, and by what, 'heaptally pages' tells." :
			       "In the runtime's heap, waste can't be told from free memory.";
	if (!pins && account->split == ACCOUNT_SPLIT_NONE)
		return "With no exact counters and no pins, the allocator's memory can't be split.";
	if (!pins)
		return "With no pins, pinned waste can't be told from free memory.";
	if (pins->windows_inherited && !account_can_use(pins))
		return "Pinned waste can't be told from free memory in a heap that came through fork().";
	if (!account_can_use(pins))
		return "The pins lost too many objects to tell pinned waste from free memory.";
	return "The heap has changed since, so pinned waste can't be told from free memory.";
}

static void find_limits(struct statement *statement,
			const struct account *account,
			const struct htally_recording *recording)
{
	const uint32_t flags = account ? account->reading->flags : 0;

	statement->limits = cli_format("%s", "");
	if (account && account->split != ACCOUNT_SPLIT_ALL)
		add_limit(statement, why_unsplit(account, recording));
	if (flags & HTALLY_READING_SHARED_OUT)
		add_limit(
			statement,
			"Some neighbouring mappings' pages could not be told apart, and are shared out by size.");
	if (flags & HTALLY_READING_UNSEARCHED)
		add_limit(
			statement,
			"Not all of its memory could be searched, so the unexplained part may hold static data or some of the allocator's.");
	if (account && account->reading->share_count == HTALLY_READING_SHARES &&
	    account->reading->shares[HTALLY_READING_SHARES - 1].resident >=
		    SHARE_WORTH_A_WORD)
		add_limit(
			statement,
			"Only the largest makers of mappings were weighed; the others show as not resident.");
	if (statement->lost) {
		char *text = cli_format(
			"%" PRIu64
			" mappings found no room, and are unexplained, or in [heap] taken for free: raise max-mappings.",
			statement->lost);

		add_limit(statement, text);
		free(text);
	}
	if (account && account_huge_note(account))
		add_limit(statement, account_huge_note(account));
}

void statement_make(struct statement *statement, const struct account *account,
		    const struct target *target, struct profile *profile)
{
	const struct htally_loaded_mappings *mappings =
		target->recording->mappings;

	*statement = (struct statement){ .read = account,
					 .pid = target_host(target)->pid,
					 .lost = mappings->lost };
	memcpy(statement->allocator, mappings->allocator,
	       sizeof(statement->allocator));
	if (account) {
		statement->account = *account;
		statement->advice = account_advice(account);
	}
	say_when(statement, target);
	find_limits(statement, account, target->recording);
	find_makers(statement, account ? account->reading : &mappings->reading,
		    profile);
}

void statement_free(struct statement *statement)
{
	free(statement->makers.items);
	free(statement->brief.items);
	free(statement->limits);
}
