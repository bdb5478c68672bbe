// SPDX-License-Identifier: MIT
/* The environment that carries a launch. */
#include "hosts/preload/launch.h"

#include <stdlib.h>
#include <string.h>

#define VARIABLES 4
#define STATE_BYTES (128 + NAME_MAX)
/* For the variables' names, and LAUNCH_STATE. */
#define FIXED_BYTES (128 + STATE_BYTES)

static bool sets(const char *entry, const char *name)
{
	const size_t len = strlen(name);

	return !strncmp(entry, name, len) && entry[len] == '=';
}

char *launch_getenv(char *const *env, const char *name)
{
	for (; env && *env; env++)
		if (sets(*env, name))
			return *env + strlen(name) + 1;
	return NULL;
}

void launch_unsetenv(char **env, const char *name)
{
	char **kept = env;

	for (; env && *env; env++) {
		char *entry = *env;

		*env = NULL;
		if (!sets(entry, name))
			*kept++ = entry;
	}
}

static size_t slots_for(char *const *env)
{
	size_t count = 0;

	while (env && env[count])
		count++;
	return count + VARIABLES + 1;
}

size_t launch_environment_size(const struct launch *launch, char *const *env)
{
	const char *others = launch_getenv(env, LAUNCH_PRELOAD);

	return slots_for(env) * sizeof(*env) + FIXED_BYTES +
	       strlen(launch->preload) + strlen(launch->options) +
	       strlen(launch->record) + (others ? strlen(others) : 0);
}

/* Replaces a variable where it stands, to keep the order; or appends it. */
static char *put(char **env, char *text, const char *name, const char *value)
{
	while (*env && !sets(*env, name))
		env++;
	*env = text;
	return stpcpy(stpcpy(stpcpy(text, name), "="), value);
}

/* Ours goes first, once, so that it can take itself off again. */
static char *put_preload(char **env, char *text, const char *ours)
{
	const char *others = launch_getenv(env, LAUNCH_PRELOAD);
	const size_t len = strlen(ours);

	if (others && !strncmp(others, ours, len) &&
	    (!others[len] || others[len] == ':'))
		return text;
	text = put(env, text, LAUNCH_PRELOAD, ours);
	return others ? stpcpy(stpcpy(text, ":"), others) : text;
}

/* Returns where the room for text begins. */
static char *copy_slots(char **copy, char *const *env)
{
	const size_t slots = slots_for(env);

	memset(copy, 0, slots * sizeof(*env));
	for (size_t i = 0; env && env[i]; i++)
		copy[i] = env[i];
	return (char *)(copy + slots);
}

/* At least @width digits, and a space. snprintf() would take 2 KiB of stack. */
static char *put_number(char *text, uint64_t value, unsigned int base,
			size_t width)
{
	size_t len = 1;

	for (uint64_t rest = value / base; rest || len < width; rest /= base)
		len++;
	for (size_t i = len; i--; value /= base)
		text[i] = "0123456789abcdef"[value % base];
	text[len] = ' ';
	return text + len + 1;
}

static char *put_state(char *text, const struct launch *launch)
{
	text = put_number(text, (uint64_t)launch->root, 10, 1);
	text = put_number(text, (uint64_t)launch->recorder, 10, 1);
	text = put_number(text, launch->children, 10, 1);
	text = put_number(text, launch->pass.id, 16, 16);
	text = put_number(text, launch->pass.key, 16, 16);
	text = put_number(text, launch->pass.proof, 16, 16);
	text = put_number(text, launch->forbidden, 16, 16);
	return stpcpy(text, launch->previous);
}

char **launch_environment(const struct launch *launch, char *const *env,
			  void *memory)
{
	char **copy = memory;
	char *text = copy_slots(copy, env);

	text = put_state(put(copy, text, LAUNCH_STATE, ""), launch) + 1;
	text = put(copy, text, LAUNCH_OPTIONS, launch->options) + 1;
	text = put(copy, text, LAUNCH_RECORD, launch->record) + 1;
	put_preload(copy, text, launch->preload);
	return copy;
}

/* The program may have put others before ours, and then we came first again. */
static void take_preload(char **env, char *text, const char *ours)
{
	const char *all = launch_getenv(env, LAUNCH_PRELOAD);
	char *value, *end;

	if (!all || !strstr(all, ours))
		return;
	end = value = put(env, text, LAUNCH_PRELOAD, "");
	for (const char *at; (at = strstr(all, ours)); all += !!*all) {
		end = mempcpy(end, all, (size_t)(at - all));
		all = at + strlen(ours);
	}
	/* If ours was the last, the separator before it goes too. */
	stpcpy(end - (!*all && end > value), all);
	if (!*value)
		launch_unsetenv(env, LAUNCH_PRELOAD);
}

char **launch_environment_without(const struct launch *launch, char *const *env,
				  void *memory)
{
	char **copy = memory;

	take_preload(copy, copy_slots(copy, env), launch->preload);
	launch_unsetenv(copy, LAUNCH_STATE);
	launch_unsetenv(copy, LAUNCH_OPTIONS);
	launch_unsetenv(copy, LAUNCH_RECORD);
	return copy;
}

void launch_read_state(struct launch *launch, const char *state)
{
	char *text;

	launch->root = (pid_t)strtol(state, &text, 10);
	launch->recorder = (pid_t)strtol(text, &text, 10);
	launch->children = (enum launch_children)strtol(text, &text, 10);
	launch->pass.id = strtoull(text, &text, 16);
	launch->pass.key = strtoull(text, &text, 16);
	launch->pass.proof = strtoull(text, &text, 16);
	launch->forbidden = strtoull(text, &text, 16);
	text += !!*text;
	*(char *)mempcpy(launch->previous, text, strnlen(text, NAME_MAX)) =
		'\0';
}
