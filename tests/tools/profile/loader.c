// SPDX-License-Identifier: MIT
/*
 * loader STEP...: loads plugin.c's library in odd ways, and calls it.
 *
 *   load=PATH     by that path        cd=FOLDER     changes folder
 *   fd=PATH       by a descriptor     close         closes that descriptor
 *   memfd=PATH    from a copy in one  sh=COMMAND    runs it, and waits
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <unistd.h>

static int fd = -1;

static int load(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	void (*work)(void *(*)(size_t));

	if (!library)
		return -1;
	*(void **)&work = dlsym(library, "work");
	work(malloc);
	return 0;
}

static int load_descriptor(const char *path, int copy)
{
	char link[32];

	fd = open(path, O_RDONLY);
	if (copy >= 0) {
		sendfile(copy, fd, NULL, 1 << 30);
		close(fd);
		fd = copy;
	}
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	return load(link);
}

static int take(const char *step, const char *value)
{
	if (!strcmp(step, "load"))
		return load(value);
	if (!strcmp(step, "fd"))
		return load_descriptor(value, -1);
	if (!strcmp(step, "memfd"))
		return load_descriptor(value, memfd_create("plugin", 0));
	if (!strcmp(step, "close"))
		return close(fd);
	if (!strcmp(step, "cd"))
		return chdir(value);
	/* NOLINTNEXTLINE(cert-env33-c,concurrency-mt-unsafe) */
	return system(value);
}

int main(int argc, char **argv)
{
	/* Under Yama, a child could not read our memory otherwise. */
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	for (int i = 1; i < argc; i++) {
		char *value = argv[i];
		const char *step = strsep(&value, "=");

		if (take(step, value ? value : ""))
			return 1;
	}
	return 0;
}
