// SPDX-License-Identifier: MIT
/* Finding a host's preload: in the build tree, or installed, even if moved. */
#include <string.h>
#include <unistd.h>

#include "tools/run/run.h"

/* The way from the command's folder to the preloads', as configured. */
static char *installed_beside(const char *dir)
{
	const char *from = RUN_BINDIR "/", *to = RUN_PRELOADDIR;
	char *way = cli_format("%s", dir);
	size_t shared = 0;
	char *whole;

	for (size_t i = 0; from[i] && from[i] == to[i]; i++)
		if (from[i] == '/')
			shared = i + 1;
	for (from += shared; *from; from++)
		if (*from == '/' && strchr(way, '/'))
			*strrchr(way, '/') = '\0';
	whole = cli_format("%s/%s", way, to + shared);
	free(way);
	return whole;
}

static char *look_in(const char *dir, const char *host)
{
	char *path = cli_format("%s/heaptally-%s.so", dir, host);

	if (!access(path, R_OK))
		return path;
	free(path);
	return NULL;
}

static char *look_near_command(const char *host)
{
	char *dir = realpath("/proc/self/exe", NULL);
	char *path, *installed;

	if (!dir)
		return NULL;
	*strrchr(dir, '/') = '\0';
	installed = installed_beside(dir);
	path = look_in(dir, host);
	if (!path)
		path = look_in(installed, host);
	free(installed);
	free(dir);
	return path;
}

static char *look_for(const struct run_host *host)
{
	return look_near_command(host->name) ?:
		       look_in(RUN_PRELOADDIR, host->name);
}

bool run_is_built(const struct run_host *host)
{
	char *path = look_for(host);
	const bool found = path;

	free(path);
	return found;
}

char *run_locate(const struct run_host *host)
{
	char *path = look_for(host);

	if (!path && host->package) {
		cli_note(
			"heaptally-%s.so is neither beside this command nor in %s; to have it built, install %s (Debian's name) and configure heaptally again",
			host->name, RUN_PRELOADDIR, host->package);
	} else if (!path) {
		cli_note(
			"heaptally-%s.so is neither beside this command nor in %s",
			host->name, RUN_PRELOADDIR);
	} else if (strpbrk(path, ": ")) {
		cli_note(
			"%s can't be preloaded: LD_PRELOAD allows no space or colon in a path",
			path);
		free(path);
		path = NULL;
	}
	return path;
}
