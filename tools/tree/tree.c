// SPDX-License-Identifier: MIT
#include "tools/tree/tree.h"

#include <heaptally/profile.h>
#include <errno.h>

#include "export/read/reader.h"
#include "tools/util/cli.h"

#include "tools/util/map.h"

/* More TARGETs than this came from a pattern, and are not spelled out. */
#define OPERANDS_MAX 4

static uint64_t age_of(const struct target *target)
{
	return htally_snapshot_stat(&target->recording->current,
				    HTALLY_STAT_TIME_NS);
}

/* Of two copies of one recording, only the later counts. */
static void drop_copies(struct targets *set)
{
	struct map places = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < set->count; i++) {
		struct target one = set->items[i], *other;
		const struct htally_host *host = target_host(&one);
		const struct map_words key = { host->started_ns, host->pid,
					       host->instance };

		other = &set->items[map_number(&places, MAP_KEY(key))];
		if (other == &set->items[kept]) {
			set->items[kept++] = one;
		} else if (age_of(&one) > age_of(other)) {
			target_close(other);
			*other = one;
		} else {
			target_close(&one);
		}
	}
	set->count = kept;
	map_free(&places);
}

/* The latest member so far with an id; or the first to fork from one that isn't here. */
struct by_id {
	struct member *holder;
	const struct member *orphan;
};

static struct by_id *by_id(struct map *ids, uint32_t pid, uint64_t namespace)
{
	const struct map_words key = { pid, namespace, 0 };

	return map_get(ids, MAP_KEY(key)) ?:
		       map_add(ids, MAP_KEY(key), sizeof(struct by_id));
}

static void find_kin(struct member *member, struct map *ids)
{
	const struct htally_recording *recording = member->target->recording;
	const uint64_t namespace =
		recording->host_section.identity.pid_namespace;
	const uint32_t parent = recording->lineage.parent;
	struct by_id *near = by_id(ids, parent, namespace);

	/* The first process of a namespace has its parent outside. */
	if (parent && !near->holder && recording->host.pid == 1)
		near = by_id(ids, parent, 0);
	member->parent = parent ? near->holder : NULL;
	if (recording->lineage.forked) {
		near->orphan = near->orphan ?: member;
		if (member->parent)
			near->holder->forks = true;
		member->source = member->parent ?: near->orphan;
	}
	by_id(ids, recording->host.pid, namespace)->holder = member;
	by_id(ids, recording->host.pid, 0)->holder = member;
}

void tree_of(struct tree *tree, struct targets *set, char *operands)
{
	struct map ids = { 0 };

	drop_copies(set);
	*tree = (struct tree){
		.set = *set,
		.members = cli_resize(NULL, set->count, sizeof(struct member)),
		.count = set->count,
		.operands = operands,
	};
	for (size_t i = 0; i < set->count; i++) {
		struct target *target = &set->items[i];
		const struct htally_host *host = target_host(target);
		struct member *member = &tree->members[i];

		*member = (struct member){
			.target = target,
			.name = cli_format("%s (%u)", target_title(target),
					   host->pid),
			.start_ns = host->started_ns -
				    target_host(set->items)->started_ns,
		};
		member->last_ns =
			htally_add_saturating(member->start_ns, age_of(target));
		find_kin(member, &ids);
		tree->related |= member->parent ||
				 (member->source && member->source != member);
		tree->running += host->state == HTALLY_HOST_LIVE;
		tree->died += host->state == HTALLY_HOST_DIED;
		tree->last_ns = MAX_OF(tree->last_ns, member->last_ns);
	}
	map_free(&ids);
}

static char *operands_of(char *const *words, size_t count)
{
	char *all = cli_format("%s", count > OPERANDS_MAX ? "TARGET..." : "");

	for (size_t i = 0; count <= OPERANDS_MAX && i < count; i++) {
		char *before = all;
		char *word = target_is_pid(words[i]) ?
				     cli_format("%s", words[i]) :
				     target_operand(words[i]);

		all = cli_format("%s%s%s", before, i ? " " : "", word);
		free(before);
		free(word);
	}
	return all;
}

int tree_open(struct tree *tree, char *const *words, size_t count)
{
	struct targets set;

	if (targets_open(&set, words, count))
		return EXIT_FAILURE;
	tree_of(tree, &set, operands_of(words, count));
	return 0;
}

int tree_close(struct tree *tree)
{
	const int status = tree->set.failures ? EXIT_FAILURE : 0;

	for (size_t i = 0; i < tree->count; i++)
		free(tree->members[i].name);
	free(tree->members);
	free(tree->bias);
	free(tree->operands);
	targets_free(&tree->set);
	return status;
}

bool tree_load(struct tree *tree, const struct member *member, uint32_t load)
{
	struct member *own = &tree->members[member - tree->members];
	char why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };
	const int ret = own->lost ? 0 : target_load(own->target, load, &error);

	own->lost |= ret != 0;
	if (ret == -ENOENT &&
	    (tree->fleeting ||
	     (tree->count > 1 && target_note_vanished(own->target))))
		return false;
	if (ret) {
		cli_note("%s: %s", own->target->path, why);
		tree->set.failures++;
	}
	if (!own->lost && !tree->bias &&
	    htally_recording_bias(own->target->recording))
		tree->bias = cli_format(
			"%s", htally_recording_bias(own->target->recording));
	return !own->lost;
}

void tree_unload(const struct member *member)
{
	htally_recording_shed(member->target->recording);
}

bool tree_by_process(const char *value)
{
	if (strcmp(value, "process") != 0)
		cli_usage("--by: unknown key '%s': use process", value);
	return true;
}
