// SPDX-License-Identifier: MIT
#include "tools/profile/folded.h"

#include <inttypes.h>
#include <string.h>

#include "export/format/escape.h"
#include "tools/export/format.h"
#include "tools/profile/whole.h"
#include "tools/util/cli.h"

struct folded_name {
	size_t len;
	char text[];
};

static const struct folded_name *escape(struct folder *folder,
					struct map_words key, const char *name)
{
	const size_t size = HTALLY_ESCAPE_GROWTH * strlen(name) + 1;
	struct folded_name *out =
		map_add(&folder->names, MAP_KEY(key), sizeof(*out) + size);

	out->len = htally_escape_to(out->text, size, name, HTALLY_AS_FRAME);
	return out;
}

/* @text must stay where it is. Returns the new length of the line. */
static size_t append(struct folder *folder, size_t used, const char *text)
{
	const struct map_words key = { .a = (uintptr_t)text };
	const struct folded_name *name = map_get(&folder->names, MAP_KEY(key));

	if (!name)
		name = escape(folder, key, text);
	if (used + name->len >= folder->room) {
		folder->room = 2 * (used + name->len + 1);
		folder->line = cli_resize(folder->line, folder->room, 1);
	}
	memcpy(folder->line + used, name->text, name->len);
	folder->line[used + name->len] = ';';
	return used + name->len + 1;
}

void folder_write(struct folder *folder, FILE *file,
		  const struct holders *holders, const struct holder *holder)
{
	const struct symbol *const *stack;
	size_t used = 0;

	if (holder->label)
		used = append(folder, used,
			      *holder->label ? holder->label : NO_LABEL);
	for (size_t i = holders_stack(holders, holder, &stack); i--;)
		used = append(folder, used, stack[i]->name);
	if (used)
		fwrite(folder->line, 1, used - 1, file);
}

void folder_free(struct folder *folder)
{
	map_free(&folder->names);
	free(folder->line);
}

static void write_host(const struct export_job *job,
		       const struct target *target, struct output *out)
{
	const struct holders_query query = {
		.heap = job->heap,
		.by = HOLDERS_BY_FUNCTION |
		      (job->heap.labels ? HOLDERS_BY_LABEL : 0)
	};
	struct folder folder = { 0 };
	struct profile profile;
	struct holders holders;
	double carry = 0;

	profile_init(&profile, job->symbols, target->recording, target->pid);
	profile.trim = job->trim;
	holders_find(&holders, &profile, &query);
	for (size_t i = 0; i < holders.count && !out->error; i++) {
		folder_write(&folder, out->file, &holders, &holders.items[i]);
		fprintf(out->file, " %" PRIu64 "\n",
			whole_number(holders.items[i].bytes, &carry));
	}
	folder_free(&folder);
	holders_free(&holders);
	profile_exit(&profile);
}

static int write_folded(const struct export_job *job, struct output *out)
{
	for (size_t i = 0; i < job->count; i++)
		write_host(job, &job->targets[i], out);
	return 0;
}

const struct format folded_format = {
	.name = "folded",
	.summary = "the heap profile's stacks, for flame graphs",
	.suffix = ".folded",
	.load = HTALLY_LOAD_PROFILE,
	.profiles = true,
	.write = write_folded,
};
