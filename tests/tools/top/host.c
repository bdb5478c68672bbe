// SPDX-License-Identifier: MIT
/*
 * host OPTIONS: makes a recording whose stacks are given on standard input.
 * Each line has these fields, split by '|':
 *   COUNT | BYTES | SPACE | PURPOSE | TYPE | FUNCTION,FILE,LINE | CALLER...
 * The objects are counted exactly. With no frame, they are never sampled.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <heaptally/heaptally.h>

#define FRAMES_MAX 8
#define NAMES_MAX 32

struct frame {
	const char *function;
	const char *file;
	uint32_t line;
};

static struct htally *tally;
static struct htally_thread thread;
static struct frame frames[FRAMES_MAX];
static size_t depth;

static void check(int ret, const char *what)
{
	if (!ret)
		return;
	fprintf(stderr, "host: %s: error %d\n", what, ret);
	_Exit(1);
}

static void walk_frames(struct htally_walk *walk, void *arg)
{
	(void)arg;
	for (size_t i = 0; i < depth; i++)
		htally_walk_frame(walk, frames[i].function, frames[i].file,
				  frames[i].line);
}

static struct htally_purpose *purpose_named(const char *space, const char *name)
{
	static struct {
		char space_name[256], name[256];
		struct htally_space *space;
		struct htally_purpose *purpose;
	} known[NAMES_MAX];
	struct htally_space *found = NULL;
	size_t i;

	for (i = 0; known[i].purpose; i++) {
		check(i + 1 == NAMES_MAX, "too many purposes");
		if (strcmp(known[i].space_name, space) != 0)
			continue;
		found = known[i].space;
		if (!strcmp(known[i].name, name))
			return known[i].purpose;
	}
	if (!found) {
		check(htally_space_add(tally, space, 1, &found), space);
		check(htally_space_sampled(tally, found, HTALLY_SAMPLED_LIVE),
		      space);
	}
	snprintf(known[i].space_name, sizeof(known[i].space_name), "%s", space);
	snprintf(known[i].name, sizeof(known[i].name), "%s", name);
	known[i].space = found;
	check(htally_purpose_add(found, name, &known[i].purpose), name);
	return known[i].purpose;
}

static char *field(char **rest, const char *ends)
{
	check(!*rest, "a field is missing");
	return strsep(rest, ends);
}

static void obey(char *rest)
{
	static char objects[1 << 20];
	static size_t held;
	const size_t count = strtoul(field(&rest, "|"), NULL, 10);
	const size_t bytes = strtoul(field(&rest, "|"), NULL, 10);
	const char *space = field(&rest, "|");
	struct htally_purpose *purpose =
		purpose_named(space, field(&rest, "|"));
	const char *type_name = field(&rest, "|");
	const uint32_t type = *type_name ? htally_type(tally, type_name) : 0;

	for (depth = 0; rest && depth < FRAMES_MAX; depth++) {
		frames[depth].function = field(&rest, ",");
		frames[depth].file = field(&rest, ",");
		frames[depth].line =
			(uint32_t)strtoul(field(&rest, "|"), NULL, 10);
	}
	check(count > sizeof(objects) - held, "too many objects");
	for (size_t i = 0; i < count; i++) {
		htally_count_alloc(purpose, bytes);
		if (depth)
			htally_alloc_note(&thread, &objects[held++], bytes,
					  purpose, type);
	}
}

/* If the options ask for one: a page that a single object pins. */
static void take_census(void)
{
	struct htally_census_writer writer;

	if (htally_census_enable(tally) || !htally_census_begin(tally))
		return;
	htally_census_open(&writer, tally);
	htally_census_add_page(&writer, frames, 16384, 64);
	htally_census_add_slot(&writer, htally_type(tally, "Straggler"));
	htally_census_add_slots(&writer, HTALLY_GARBAGE, 255);
	htally_census_close(&writer);
	check(htally_census_end(tally, NULL, 0), "census");
}

int main(int argc, char **argv)
{
	static struct htally_opts opts = HTALLY_OPTS_INIT;
	char line[8192];

	check(argc != 2, "usage");
	check(htally_opts_parse(&opts, argv[1], NULL, 0), argv[1]);
	check(htally_new(&opts, &tally), "new");
	check(htally_thread_init(&thread, tally), "thread");
	htally_thread_set_walker(&thread, walk_frames, NULL);
	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		obey(line);
	}
	take_census();
	return 0;
}
