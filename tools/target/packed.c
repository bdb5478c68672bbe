// SPDX-License-Identifier: MIT
#include "tools/target/packed.h"

#include <stdio.h>
#include <unistd.h>

#include "tools/pack/member.h"
#include "tools/util/cli.h"
#include "tools/util/map.h"
#include "tools/util/output.h"

/* A longer list of members is cut. */
#define LISTED_MAX 10

/* The members that a word stands for, with paths but not yet loaded. */
struct choice {
	struct pack *pack;
	struct targets members;
};

/* Returns the file's name, and leaves in *@tag what follows it, or NULL. */
static char *split(const char *word, const char **tag)
{
	const char *colon = strrchr(word, ':');

	*tag = NULL;
	if (!colon || !access(word, F_OK))
		return cli_format("%s", word);
	*tag = colon + 1;
	return cli_format("%.*s", (int)(colon - word), word);
}

bool packed_is(const char *word)
{
	const char *tag;
	char *file = split(word, &tag);
	const bool found = pack_is_named(file);

	free(file);
	return found;
}

/* How many members have an id, and how many of them have been met. */
struct namesakes {
	uint32_t count;
	uint32_t met;
};

static struct namesakes *namesakes_of(struct map *ids, uint32_t pid)
{
	return map_get(ids, MAP_KEY(pid)) ?:
		       map_add(ids, MAP_KEY(pid), sizeof(struct namesakes));
}

static void add_member(struct choice *choice, size_t index, const char *tag)
{
	struct targets *set = &choice->members;
	struct pack *pack = choice->pack;

	set->items = cli_grow(set->items, set->count, sizeof(*set->items));
	set->items[set->count++] = (struct target){
		.path = pack->count == 1 ? cli_format("%s", pack->path) :
					   cli_format("%s:%s", pack->path, tag),
		.fd = -1,
		.device = pack->info.st_dev,
		.inode = pack->info.st_ino,
		.pack = pack_hold(pack),
		.member = index,
	};
}

/* A @wanted tag with no dot stands for all that have the id. */
static void select_members(struct choice *choice, const char *wanted)
{
	const struct pack *pack = choice->pack;
	struct map ids = { 0 };

	for (size_t i = 0; i < pack->count; i++)
		namesakes_of(&ids, pack->members[i].pid)->count++;
	for (size_t i = 0; i < pack->count; i++) {
		const uint32_t pid = pack->members[i].pid;
		struct namesakes *same = namesakes_of(&ids, pid);
		char tag[32];
		const int len = snprintf(tag, sizeof(tag), "%u", pid);
		const bool by_id = !wanted || !strcmp(wanted, tag);

		if (same->count > 1)
			snprintf(tag + len, sizeof(tag) - (size_t)len, ".%u",
				 ++same->met);
		if (by_id || !strcmp(wanted, tag))
			add_member(choice, i, tag);
	}
	map_free(&ids);
}

static void choice_free(struct choice *choice)
{
	targets_free(&choice->members);
	pack_release(choice->pack);
}

static int load_member(struct target *target, uint32_t load)
{
	char why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };

	if (pack_member_check(target->pack, target->member, &error))
		return cli_fail("%s: %s", target->path, why);
	if (target_reload(target, load))
		return EXIT_FAILURE;
	/* A host that was running is no process of this machine. */
	if (target_host(target)->state != HTALLY_HOST_LIVE)
		target->pid = (pid_t)target_host(target)->pid;
	return 0;
}

static void list_members(const struct targets *set)
{
	for (size_t i = 0; i < MIN_OF(set->count, LISTED_MAX); i++) {
		struct target *target = &set->items[i];
		char *word = target_operand(target->path);

		if (!load_member(target, 0))
			cli_note("  %s (%s, %s)", word,
				 target_host(target)->name,
				 target_state(target));
		free(word);
	}
	if (set->count > LISTED_MAX)
		cli_note(
			"  and %zu more; 'heaptally explain' names the largest",
			set->count - LISTED_MAX);
}

/* Free @choice also after a failure. */
static int choose(struct choice *choice, const char *word)
{
	char why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };
	const char *tag;
	char *file = split(word, &tag);
	int status = 0;

	*choice = (struct choice){ 0 };
	if (pack_open(file, &choice->pack, &error)) {
		status = cli_fail("%s: %s", file, why);
	} else {
		output_spare_file(&choice->pack->info);
		select_members(choice, tag);
	}
	if (!status && !choice->members.count) {
		status = cli_fail("%s has no recording '%s'; it has:", file,
				  tag);
		select_members(choice, NULL);
		list_members(&choice->members);
	}
	free(file);
	return status;
}

int packed_add(struct targets *set, const char *word)
{
	struct choice choice;
	struct targets *members = &choice.members;
	int status = choose(&choice, word);

	for (size_t i = 0; !status && i < members->count; i++)
		status = load_member(&members->items[i], 0);
	for (size_t i = 0; !status && i < members->count; i++) {
		set->items =
			cli_grow(set->items, set->count, sizeof(*set->items));
		set->items[set->count++] = members->items[i];
	}
	if (!status)
		members->count = 0;
	choice_free(&choice);
	return status;
}

int packed_open(struct target *target, const char *word, uint32_t load)
{
	struct choice choice;
	struct targets *members = &choice.members;
	int status = choose(&choice, word);

	if (!status && members->count > 1) {
		status = cli_fail("%s has %zu recordings; name one of them:",
				  word, members->count);
		list_members(members);
	}
	if (!status)
		status = load_member(members->items, load);
	if (!status)
		*target = members->items[--members->count];
	choice_free(&choice);
	return status;
}
