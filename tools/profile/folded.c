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

/* Builds the line, under @process unless that is NULL. Returns its length. */
static size_t fold(struct folder *folder, const char *process,
		   const struct holders *holders, const struct holder *holder)
{
	const struct symbol *const *stack;
	size_t used = process ? append(folder, 0, process) : 0;

	if (holder->label)
		used = append(folder, used,
			      *holder->label ? holder->label : NO_LABEL);
	for (size_t i = holders_stack(holders, holder, &stack); i--;)
		used = append(folder, used, stack[i]->name);
	return used ? used - 1 : 0;
}

void folder_write(struct folder *folder, FILE *file,
		  const struct holders *holders, const struct holder *holder)
{
	const size_t len = fold(folder, NULL, holders, holder);

	if (len)
		fwrite(folder->line, 1, len, file);
}

void folder_free(struct folder *folder)
{
	map_free(&folder->names);
	free(folder->line);
}

struct writer {
	const struct export_job *job;
	struct output *out;
	struct folder folder;
	struct map sums; /* of several processes: bytes, by line */
	double carry;
};

static void put_line(struct writer *writer, const char *line, size_t len,
		     double bytes)
{
	fwrite(line, 1, len, writer->out->file);
	fprintf(writer->out->file, " %" PRIu64 "\n",
		whole_number(bytes, &writer->carry));
}

static void add_line(struct writer *writer, const char *line, size_t len,
		     double bytes)
{
	double *sum = map_get(&writer->sums, line, len) ?:
			      map_add(&writer->sums, line, len, sizeof(*sum));

	*sum += bytes;
}

static void take_process(struct profile *profile, const struct heap_query *heap,
			 void *arg)
{
	struct writer *writer = arg;
	const struct export_job *job = writer->job;
	const char *process = job->by_process ? export_process(profile) : NULL;
	const struct holders_query query = {
		.heap = *heap,
		.by = HOLDERS_BY_FUNCTION |
		      (heap->labels ? HOLDERS_BY_LABEL : 0)
	};
	struct holders holders;

	holders_find(&holders, profile, &query);
	for (size_t i = 0; i < holders.count && !writer->out->error; i++) {
		const struct holder *holder = &holders.items[i];
		const size_t len =
			fold(&writer->folder, process, &holders, holder);

		if (job->tree && !process)
			add_line(writer, writer->folder.line, len,
				 holder->bytes);
		else
			put_line(writer, writer->folder.line, len,
				 holder->bytes);
	}
	holders_free(&holders);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct map_entry *a = *(const struct map_entry *const *)left;
	const struct map_entry *b = *(const struct map_entry *const *)right;
	const double *a_bytes = a->value, *b_bytes = b->value;

	if (*a_bytes != *b_bytes)
		return *a_bytes > *b_bytes ? -1 : 1;
	return strcmp(a->key, b->key);
}

static void put_sums(struct writer *writer)
{
	const size_t count = writer->sums.count;
	const struct map_entry **lines =
		cli_resize(NULL, count, sizeof(struct map_entry *));

	for (size_t i = 0; i < count; i++)
		lines[i] = writer->sums.entries[i];
	qsort(lines, count, sizeof(struct map_entry *), heaviest_first);
	for (size_t i = 0; i < count && !writer->out->error; i++)
		put_line(writer, lines[i]->key, lines[i]->len,
			 *(const double *)lines[i]->value);
	free(lines);
}

static int write_folded(const struct export_job *job, struct output *out)
{
	struct writer writer = { .job = job, .out = out };

	export_profiles(job, &job->heap, take_process, &writer);
	put_sums(&writer);
	map_free(&writer.sums);
	folder_free(&writer.folder);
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
