// SPDX-License-Identifier: MIT
/* Reading the launch from the environment, and taking it out again. */
#include "hosts/preload/internal.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hosts/preload/module.h"

struct launch preload_launch;

/* The LD_PRELOAD entry without us, or NULL if there were no others. */
static char *other_preloads;

/* The process that preload_launch speaks of. */
static pid_t own_pid;
static ino_t own_namespace;

/* A child in a new pid namespace has the id 1, so only that id needs more. */
static ino_t namespace_of(pid_t pid)
{
	struct stat info;

	return pid != 1 || stat("/proc/self/ns/pid", &info) ? 0 : info.st_ino;
}

static void identify(void)
{
	own_pid = getpid();
	own_namespace = namespace_of(own_pid);
}

bool preload_is_self(void)
{
	ino_t namespace;

	if (getpid() != own_pid)
		return false;
	namespace = namespace_of(own_pid);
	return !namespace || !own_namespace || namespace == own_namespace;
}

void preload_environment_forked(void)
{
	preload_launch.root = 0;
	*preload_launch.previous = '\0';
	if (preload_launch.children)
		identify();
}

static const char *value_of(const char *name)
{
	const char *value = launch_getenv(environ, name);

	return value ? value : "";
}

static char *keep(char **room, const char *prefix, const char *text)
{
	char *copy = *room;

	*room = stpcpy(stpcpy(copy, prefix), text) + 1;
	return copy;
}

/* Whoever inherits the variable is another process, even with the same id. */
static void blank_ids(char *state)
{
	for (int field = 0; *state && field < 2; state++)
		if (*state == ' ')
			field++;
		else if (*state != '0')
			*state = '0';
}

/* Preloaded by hand, there is no state, and this process is the root. */
static void read_state(struct launch *launch)
{
	char *state = launch_getenv(environ, LAUNCH_STATE);
	const pid_t pid = getpid();

	launch->root = pid;
	if (state) {
		launch_read_state(launch, state);
		blank_ids(state);
		preload_sandbox_inherit();
	}
	if (launch->root != pid)
		launch->root = 0;
	if (launch->recorder != pid)
		*launch->previous = '\0';
	identify();
}

int preload_environment_read(void)
{
	const char *options = value_of(LAUNCH_OPTIONS);
	const char *record = value_of(LAUNCH_RECORD);
	const char *preloads = value_of(LAUNCH_PRELOAD);
	const char *rest = preloads + strcspn(preloads, ": ");
	Dl_info self;
	char *room;

	/* The environment is then not about us, and other threads are using it. */
	if (module_came_late()) {
		identify();
		return 0;
	}
	if (!dladdr(&preload_launch, &self))
		return -ENOENT;
	room = mmap(NULL,
		    strlen(options) + strlen(record) + strlen(preloads) +
			    sizeof(LAUNCH_PRELOAD) + 3,
		    PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (room == MAP_FAILED)
		return -errno;
	preload_launch.options = keep(&room, "", options);
	preload_launch.record = keep(&room, "", record);
	preload_launch.preload = self.dli_fname;
	read_state(&preload_launch);
	if (*rest)
		other_preloads = keep(&room, LAUNCH_PRELOAD "=", rest + 1);
	return 0;
}

static void restore_preloads(void)
{
	const char *preloads = value_of(LAUNCH_PRELOAD);
	const char *ours = preload_launch.preload;

	/* Something like valgrind came first, and tidies up in its own way. */
	if (strncmp(preloads, ours, strlen(ours)) != 0)
		return;
	if (!other_preloads) {
		launch_unsetenv(environ, LAUNCH_PRELOAD);
		return;
	}
	for (char **entry = environ; *entry; entry++)
		if (*entry == preloads - sizeof(LAUNCH_PRELOAD))
			*entry = other_preloads;
}

void preload_environment_restore(void)
{
	restore_preloads();
	/* If the preload stays, children must learn that they aren't the root. */
	if (strstr(value_of(LAUNCH_PRELOAD), preload_launch.preload))
		return;
	launch_unsetenv(environ, LAUNCH_STATE);
	launch_unsetenv(environ, LAUNCH_OPTIONS);
	launch_unsetenv(environ, LAUNCH_RECORD);
}
