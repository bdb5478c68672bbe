// SPDX-License-Identifier: MIT
/* The largest part of an account beyond what is live, in words. */
#include <inttypes.h>
#include <string.h>

#include "tools/explain/evidence.h"

static enum account_part largest_of(const struct account *account)
{
	enum account_part largest = ACCOUNT_PINNED;

	for (enum account_part part = largest; part < ACCOUNT_PARTS; part++)
		if (account->parts[part] > account->parts[largest])
			largest = part;
	return largest;
}

static const char *words_for(const struct account *account,
			     enum account_part part)
{
	static const char *const words[ACCOUNT_PARTS] = {
		[ACCOUNT_PINNED] =
			"pinned waste, on pages that hold something live",
		[ACCOUNT_KEPT] = "free but kept by the allocator",
		[ACCOUNT_MAPPINGS] = "the program's own mappings",
		[ACCOUNT_STACKS] = "thread stacks",
		[ACCOUNT_FILES] = "files, such as code, and static data",
		[ACCOUNT_OURS] = "heaptally's own",
		[ACCOUNT_UNEXPLAINED] = "unexplained",
	};

	return part == ACCOUNT_KEPT && account->split != ACCOUNT_SPLIT_ALL ?
		       "the allocator's, pinned or free" :
		       words[part];
}

static const char *things_of(const struct maker *maker)
{
	switch (maker->kind) {
	case HTALLY_MAPPING_SHARED:
		return "shared memory";
	case HTALLY_MAPPING_FILE:
		return "mapped files";
	case HTALLY_MAPPING_STACK:
		return "stacks";
	default:
		return "anonymous memory";
	}
}

/*
 * The function with the most of @part, over all its stacks; it has no bytes if
 * there is none. Its stack is the largest one, cut to that function unless it is
 * the only one.
 */
static struct maker top_maker(const struct makers *makers,
			      enum account_part part)
{
	struct map sums = { 0 };
	struct maker top = { 0 };

	for (size_t i = 0; i < makers->count; i++) {
		const struct maker *maker = &makers->items[i];
		const char *name = maker->stack[0]->name;
		struct maker *sum;

		if (maker_part(maker) != part || !maker->resident)
			continue;
		sum = map_get(&sums, name, strlen(name));
		if (!sum) {
			sum = map_add(&sums, name, strlen(name), sizeof(*sum));
			*sum = *maker;
		} else if (sum->kind == maker->kind) {
			sum->resident += maker->resident;
			sum->count += maker->count;
			sum->depth = 1;
		}
		if (sum->resident > top.resident)
			top = *sum;
	}
	map_free(&sums);
	return top;
}

/* A stand-in, such as "[inherited]", is no function to blame. */
static void say_maker(struct finding *finding,
		      const struct statement *statement, enum account_part part)
{
	const struct maker maker = top_maker(&statement->brief, part);

	if (!maker.resident ||
	    maker.resident < statement->account.parts[part] / 10)
		return;
	finding_say(finding,
		    " Of that, %s is %s in %" PRIu64 " mapping%s from ",
		    SIZE((double)maker.resident), things_of(&maker),
		    maker.count, maker.count == 1 ? "" : "s");
	finding_say_frames(finding, maker.stack, maker.depth);
	finding_say(finding, ".");
	if (*maker.stack[0]->name != '[')
		finding->holder = cli_format("%s", maker.stack[0]->name);
}

/* Pinned and free pages come of the same frees, so both are told. */
static void say_heap(struct finding *finding, const struct statement *statement,
		     enum account_part part)
{
	const uint64_t *parts = statement->account.parts;
	const enum account_part other =
		part == ACCOUNT_KEPT ? ACCOUNT_PINNED : ACCOUNT_KEPT;
	const bool both = parts[other] >= parts[part] / 4;

	if (statement->account.split != ACCOUNT_SPLIT_ALL) {
		finding_say(finding, " %s", statement->limits);
		return;
	}
	if (part == ACCOUNT_KEPT)
		finding_say(finding, " %s", statement->advice);
	if (both)
		finding_say(finding, " Another %s is %s.",
			    SIZE((double)parts[other]),
			    account_part_name(&statement->account, other));
	if (both && other == ACCOUNT_KEPT)
		finding_say(finding, " %s", statement->advice);
}

enum account_part finding_say_largest(struct finding *finding,
				      const struct statement *statement,
				      bool cause)
{
	const struct account *account = &statement->account;
	const enum account_part part = largest_of(account);

	finding_say(finding, " The largest part of the other %s, %s, is %s.",
		    SIZE((double)(account->rss - account->parts[ACCOUNT_LIVE])),
		    SIZE((double)account->parts[part]),
		    words_for(account, part));
	if (!cause)
		return part;
	if (part == ACCOUNT_PINNED || part == ACCOUNT_KEPT)
		say_heap(finding, statement, part);
	else if (part != ACCOUNT_UNEXPLAINED)
		say_maker(finding, statement, part);
	else if (*statement->limits)
		finding_say(finding, " %s", statement->limits);
	else
		finding_say(
			finding,
			" It lies outside the heap, and came from no call that we see, as with a raw mmap system call.");
	return part;
}
