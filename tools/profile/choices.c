// SPDX-License-Identifier: MIT
#include "tools/profile/choices.h"

#include <string.h>

enum htally_view choices_view(const char *name)
{
	for (int view = 0; view < PROFILE_VIEWS; view++)
		if (!strcmp(name, profile_view_name((enum htally_view)view)))
			return (enum htally_view)view;
	cli_usage("unknown profile '%s': use live, allocated, peak or survived",
		  name);
}

static uint32_t key_named(const char *name, size_t len)
{
	static const struct {
		const char *name;
		uint32_t by;
	} keys[] = {
		{ "line", HOLDERS_BY_LINE },
		{ "function", HOLDERS_BY_FUNCTION },
		{ "purpose", HOLDERS_BY_PURPOSE },
		{ "type", HOLDERS_BY_TYPE },
		{ "module", HOLDERS_BY_MODULE },
		{ "label", HOLDERS_BY_LABEL },
		{ "process", HOLDERS_BY_PROCESS },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (strlen(keys[i].name) == len &&
		    !strncmp(name, keys[i].name, len))
			return keys[i].by;
	cli_usage(
		"--by: unknown key '%.*s': use line, function, module, purpose, type, label or process",
		(int)len, name);
}

uint32_t choices_keys(const char *list)
{
	for (uint32_t by = 0;; list++) {
		const size_t len = strcspn(list, ",");

		by |= key_named(list, len);
		list += len;
		if (!*list)
			return by;
	}
}

static bool means_objects(const char *what)
{
	if (strcmp(what, "objects") != 0 && strcmp(what, "bytes") != 0)
		cli_usage("--sort: unknown order '%s': use bytes or objects",
			  what);
	return !strcmp(what, "objects");
}

void choices_take(struct choices *choices, int option, const char *value)
{
	if (option == CHOICE_RAW) {
		choices->query.heap.raw = true;
		return;
	}
	if (option == CHOICE_PROFILE)
		choices->query.heap.view = choices_view(value);
	else if (option == CHOICE_BY)
		choices->query.by = choices_keys(value);
	else if (option == CHOICE_SORT)
		choices->query.by_objects = means_objects(value);
	else if (option == CHOICE_DEPTH)
		choices->query.depth = cli_count("--depth", value);
	else
		choices->limit = cli_count("--limit", value);
	choices->view_given |= option == CHOICE_PROFILE;
	choices->shape_given |= option != CHOICE_PROFILE;
	choices->rows_given |= option != CHOICE_PROFILE && option != CHOICE_BY;
}
