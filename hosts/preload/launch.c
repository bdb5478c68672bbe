// SPDX-License-Identifier: MIT
/* The environment that carries a launch. */
#include "hosts/preload/launch.h"

#include <stdio.h>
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

char **launch_environment(const struct launch *launch, char *const *env,
			  void *memory)
{
	char **copy = memory;
	char *text = copy_slots(copy, env);
	char state[STATE_BYTES];

	snprintf(state, sizeof(state),
		 "%d %d %d " LAUNCH_HEX " " LAUNCH_HEX " " LAUNCH_HEX
		 " " LAUNCH_HEX " %s",
		 launch->root, launch->recorder, launch->children,
		 launch->pass.id, launch->pass.key, launch->pass.proof,
		 launch->forbidden, launch->previous);
	text = put(copy, text, LAUNCH_STATE, state) + 1;
	text = put(copy, text, LAUNCH_OPTIONS, launch->options) + 1;
	text = put(copy, text, LAUNCH_RECORD, launch->record) + 1;
	put_preload(copy, text, launch->preload);
	return copy;
}

/* The program may have put others before ours. */
static void take_preload(char **env, char *text, const char *ours)
{
	const char *all = launch_getenv(env, LAUNCH_PRELOAD);
	const char *at = all ? strstr(all, ours) : NULL;
	const char *rest;

	if (!at)
		return;
	rest = at + strlen(ours);
	if (at == all && !*rest) {
		launch_unsetenv(env, LAUNCH_PRELOAD);
		return;
	}
	text = put(env, text, LAUNCH_PRELOAD, "");
	text = mempcpy(text, all, (size_t)(at - all) - !*rest);
	stpcpy(text, *rest ? rest + 1 : "");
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
	snprintf(launch->previous, sizeof(launch->previous), "%s",
		 *text ? text + 1 : "");
}
