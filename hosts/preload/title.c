// SPDX-License-Identifier: MIT
/*
 * Servers tell their processes apart by writing a title over argv[0]. That
 * memory is the first stack's, so it can always be read, and ends in a NUL.
 * We keep the latest title; but of a process that has grown much, the one that
 * it had at its largest: "SELECT", and not "idle".
 */
#include "hosts/preload/internal.h"

#include <errno.h>
#include <heaptally/recording.h>
#include <string.h>

#define MUCH_GROWTH (UINT64_C(4) << 20)

#define load(word) __atomic_load_n(word, __ATOMIC_RELAXED)
#define store(word, value) __atomic_store_n(word, value, __ATOMIC_RELAXED)

static const char *argument;
static char original[HTALLY_TITLE_SIZE];
static char name[HTALLY_HOST_NAME_SIZE];

/* The title that the recording began with, and whether another has come. */
static char inherited[HTALLY_TITLE_SIZE];
static bool changed;
/* Of mapped bytes. */
static uint64_t first, highest;

/* Another thread may be writing, so each byte is read once. */
static void copy(char *to, const char *from, size_t size)
{
	size_t len = 0;

	while (len < size - 1 && (to[len] = load(&from[len])))
		len++;
	while (len && to[len - 1] == ' ')
		len--;
	to[len] = '\0';
}

const char *preload_name(void)
{
	if (argument)
		return name;
	argument = program_invocation_name ? program_invocation_name : "";
	copy(original, argument, sizeof(original));
	copy(name, basename(argument), sizeof(name));
	return name;
}

/* What dirname() leaves of argv[0] is no title. */
static void read_title(char title[HTALLY_TITLE_SIZE])
{
	copy(title, argument, HTALLY_TITLE_SIZE);
	if (!strncmp(title, original, strlen(title)))
		*title = '\0';
}

void preload_title_start(void)
{
	preload_name();
	read_title(inherited);
	changed = false;
	first = 0;
	highest = 0;
}

void preload_title_refresh(uint64_t mapped)
{
	char title[HTALLY_TITLE_SIZE];

	if (!load(&first))
		store(&first, mapped);
	if (mapped > load(&highest))
		store(&highest, mapped);
	else if (load(&changed) && load(&highest) >= load(&first) + MUCH_GROWTH)
		return;
	read_title(title);
	/* A worker is not its master, though it starts with that title. */
	if (!*title || !strcmp(title, inherited))
		return;
	store(&changed, true);
	htally_set_title(preload_tally, title);
}
