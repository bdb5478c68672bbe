// SPDX-License-Identifier: MIT
#include "tools/top/hints.h"

#include <inttypes.h>
#include <string.h>

#include "tools/util/cli.h"

/* A name that starts to differ this early is given from its start. */
#define PREFIX_SHORT 12
#define PREFIX_KEPT 4

/* For each text of a stack, the part of it to show; or NULL. */
struct differences {
	const char *names[STACK_DEPTH_MAX];
	const char *files[STACK_DEPTH_MAX];
	const char *purpose;
	const char *space;
};

/* From just before where it first differs from @other. */
static const char *name_tail(const char *name, const char *other)
{
	size_t at = 0;

	while (name[at] && name[at] == other[at])
		at++;
	if (at <= PREFIX_SHORT)
		return name;
	/* Not in the middle of a UTF-8 character. */
	for (at -= PREFIX_KEPT; at && (name[at] & 0xc0) == 0x80;)
		at--;
	return name + at;
}

/* From the last folder that differs from @other's; or else the base name. */
static const char *path_tail(const char *path, const char *other)
{
	size_t at = strlen(path), other_at = strlen(other);

	if (path == other)
		return basename(path);
	while (at && other_at && path[at - 1] == other[other_at - 1]) {
		at--;
		other_at--;
	}
	if (at)
		at--;
	while (at && path[at - 1] != '/')
		at--;
	return path + at;
}

static void show_from(const char **shown, const char *tail)
{
	if (!*shown || tail < *shown)
		*shown = tail;
}

static void add_difference(struct differences *found, const struct stack *stack,
			   const struct stack *rival)
{
	for (size_t i = 0; i < stack->depth; i++) {
		const struct symbol *own = stack->frames[i];
		const struct symbol *other =
			i < rival->depth ? rival->frames[i] : NULL;

		if (!other || own->name != other->name) {
			show_from(
				&found->names[i],
				name_tail(own->name, other ? other->name : ""));
			return;
		}
		if (own->file != other->file || own->line != other->line) {
			show_from(&found->files[i],
				  path_tail(own->file, other->file));
			return;
		}
	}
	if (stack->purpose != rival->purpose)
		show_from(&found->purpose,
			  name_tail(stack->purpose, rival->purpose));
	else if (stack->space != rival->space)
		show_from(&found->space, name_tail(stack->space, rival->space));
}

/* Takes @hint over. @tail, unless it is NULL, is the end of @whole. */
static char *add_words(char *hint, const char *lead, const char *tail,
		       const char *whole)
{
	char *longer;

	if (!tail || !*tail)
		return hint;
	longer = cli_format("%s%s%s%s%s", hint, *hint ? ", " : "", lead,
			    tail == whole ? "" : "...", tail);
	free(hint);
	return longer;
}

char *hint_for(const struct stack *stack, const struct stack *const *rivals,
	       size_t count)
{
	struct differences found = { 0 };
	char *hint = cli_format("%s", "");

	for (size_t i = 0; i < count; i++)
		add_difference(&found, stack, rivals[i]);
	for (size_t i = 0; i < stack->depth; i++) {
		const struct symbol *frame = stack->frames[i];
		const char *lead = i ? "via " : "";
		char *place;

		hint = add_words(hint, lead, found.names[i], frame->name);
		if (!found.files[i] || !*frame->file)
			continue;
		place = cli_format("%s:%" PRIu32, found.files[i], frame->line);
		hint = add_words(hint, lead, place, place);
		free(place);
	}
	hint = add_words(hint, "", found.purpose, stack->purpose);
	return add_words(hint, "in ", found.space, stack->space);
}
