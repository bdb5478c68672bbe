// SPDX-License-Identifier: MIT
#include "tools/profile/who.h"

#include <inttypes.h>
#include <string.h>

#include "export/format/escape.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"

#define NAME_SIZE 200
/* Frames from this one on are spelled out together, or not at all. */
#define FRAMES_APART 16

/* The parts of a row that can be spelled out: the names, then each frame. */
#define PART_NAMES 0
#define PARTS (2 + FRAMES_APART)

/* What the rows with one text have in common. */
struct look {
	uint64_t parts[PARTS]; /* hashes of the first row's, with nothing cut */
	uint32_t differing; /* a bit for each part in which another differs */
};

struct pen {
	FILE *file; /* NULL to take only the hash */
	uint64_t hash;
	int indent;
	uint32_t spelled;    /* a bit for each part that is not to be cut */
	unsigned int number; /* or 0 */
};

static size_t part_of_frame(size_t frame)
{
	return 1 + MIN_OF(frame, FRAMES_APART);
}

/* Spaces stay out of the hash: a reader can't count on seeing them. */
static void put(struct pen *pen, const char *text)
{
	if (pen->file)
		fputs(text, pen->file);
	for (; *text; text++)
		if (*text != ' ')
			pen->hash = htally_mix(pen->hash + (uint8_t)*text);
}

static void put_number(struct pen *pen, const char *before, uint64_t number)
{
	char text[32];

	snprintf(text, sizeof(text), "%s%" PRIu64, before, number);
	put(pen, text);
}

static void put_name(struct pen *pen, const char *before, const char *name,
		     bool whole)
{
	const size_t size =
		whole ? HTALLY_ESCAPE_GROWTH * strlen(name) + 4 : NAME_SIZE;
	char *safe = cli_resize(NULL, size, 1);

	put(pen, before);
	put(pen, human_name(safe, size, name));
	free(safe);
}

/* The base name of Node's own "node:internal/util" would pass for the user's. */
static const char *short_file(const char *file)
{
	return strncmp(file, "node:", strlen("node:")) ? basename(file) : file;
}

static void put_frame(struct pen *pen, const struct symbol *const *stack,
		      size_t index, bool line)
{
	const struct symbol *symbol = stack[index];
	const bool whole = pen->spelled >> part_of_frame(index) & 1;

	put_name(pen, "", symbol->name, whole);
	if (!line || !*symbol->file)
		return;
	/* A host's frame with no name has its place for one. */
	if (!whole &&
	    !strncmp(symbol->name, symbol->file, strlen(symbol->file)))
		return;
	put_name(pen, "  ", whole ? symbol->file : short_file(symbol->file),
		 whole);
	if (symbol->line)
		put_number(pen, ":", symbol->line);
}

/* A name that all its sites share is shown even if it was not asked for. */
static void put_names(struct pen *pen, const struct holder *holder, uint32_t by)
{
	const char *gap = by & HOLDERS_BY_STACK ? "  " : "";
	const bool purpose = holder->purpose && *holder->purpose;
	const bool typed = holder->type && *holder->type;
	const bool whole = pen->spelled >> PART_NAMES & 1;
	const bool stand_in = holder->made_up;

	if (by == HOLDERS_BY_PROCESS) {
		put_name(pen, "", holder->process, whole);
		return;
	}
	/* A stand-in is its own frame, module and label, and is named once. */
	if (holder->label &&
	    !(stand_in && by & (HOLDERS_BY_STACK | HOLDERS_BY_MODULE))) {
		put_name(pen, gap, *holder->label ? holder->label : NO_LABEL,
			 whole);
		gap = "  ";
	}
	if (holder->module && !(stand_in && by & HOLDERS_BY_STACK)) {
		put_name(pen, gap, holder->module, whole);
		gap = "  ";
	}
	if (purpose || (by & HOLDERS_BY_PURPOSE)) {
		put_name(pen, gap, purpose ? holder->space : "[no purpose]",
			 whole);
		if (purpose)
			put_name(pen, "/", holder->purpose, whole);
		gap = "  ";
	}
	if (typed || by & HOLDERS_BY_TYPE) {
		put_name(pen, gap, typed ? holder->type : "[no type]", whole);
		gap = "  ";
	}
	if (holder->processes == 1) {
		put_name(pen, gap, holder->process, whole);
	} else if (holder->processes) {
		put(pen, gap);
		put_number(pen, "in ", holder->processes);
		put(pen, " processes");
	}
}

static bool same_place(const struct symbol *a, const struct symbol *b,
		       bool line)
{
	return a->name == b->name &&
	       (!line || (a->file == b->file && a->line == b->line));
}

/* Returns the hash of what it wrote. */
static uint64_t put_row(struct pen pen, const struct holders *holders,
			const struct holder *holder)
{
	const bool line = holders->query.by & HOLDERS_BY_LINE;
	const struct symbol *const *stack;
	const size_t count = holders_stack(holders, holder, &stack);

	if (count)
		put_frame(&pen, stack, 0, line);
	put_names(&pen, holder, holders->query.by);
	if (pen.number)
		put_number(&pen, "  #", pen.number);
	for (size_t i = 1, run; i < count; i += run) {
		for (run = 1; i + run < count &&
			      same_place(stack[i], stack[i + run], line);)
			run++;
		put(&pen, "\n");
		if (pen.file)
			fprintf(pen.file, "%*s", pen.indent + 2, "");
		put_frame(&pen, stack, i, line);
		if (run > 1) {
			put_number(&pen, "  (", run);
			put(&pen, " times)");
		}
	}
	put(&pen, "\n");
	return pen.hash;
}

static void hash_parts(uint64_t *parts, const struct holders *holders,
		       const struct holder *holder)
{
	const struct symbol *const *stack;
	const size_t count = holders_stack(holders, holder, &stack);
	struct pen pen = { .spelled = UINT32_MAX };

	put_names(&pen, holder, holders->query.by);
	parts[PART_NAMES] = pen.hash;
	for (size_t i = 0; i < count; i++) {
		pen.hash = parts[part_of_frame(i)];
		put_frame(&pen, stack, i, holders->query.by & HOLDERS_BY_LINE);
		parts[part_of_frame(i)] = pen.hash;
	}
}

void roster_add(struct roster *roster, const struct holders *holders,
		const struct holder *holder)
{
	const uint64_t hash = put_row((struct pen){ 0 }, holders, holder);
	struct look *look = map_get(&roster->looks, MAP_KEY(hash));
	uint64_t parts[PARTS] = { 0 };

	hash_parts(parts, holders, holder);
	if (!look) {
		look = map_add(&roster->looks, MAP_KEY(hash), sizeof(*look));
		memcpy(look->parts, parts, sizeof(parts));
	}
	for (size_t i = 0; i < PARTS; i++)
		look->differing |= (uint32_t)(look->parts[i] != parts[i]) << i;
}

void roster_free(struct roster *roster)
{
	map_free(&roster->looks);
	map_free(&roster->printed);
}

void holders_print_who(FILE *file, struct roster *roster,
		       const struct holders *holders,
		       const struct holder *holder, int indent)
{
	struct pen pen = { .indent = indent };
	uint64_t hash = put_row(pen, holders, holder);
	const struct look *look = map_get(&roster->looks, MAP_KEY(hash));

	if (look && look->differing) {
		pen.spelled = look->differing;
		hash = put_row(pen, holders, holder);
	}
	while (map_find(&roster->printed, MAP_KEY(hash))) {
		pen.number = pen.number ? pen.number + 1 : 2;
		hash = put_row(pen, holders, holder);
	}
	map_number(&roster->printed, MAP_KEY(hash));
	pen.file = file;
	put_row(pen, holders, holder);
}
