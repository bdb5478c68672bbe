// SPDX-License-Identifier: MIT
/* The names of a run's recordings and of its desk, for the preload and the command. */
#include "hosts/preload/launch.h"

#include <stddef.h>
#include <stdio.h>
#include <string.h>

#define SUFFIX ".htr"
#define NAME_BYTES 64

static bool join(char *leaf, const char *stem, size_t len, char joint,
		 pid_t pid, uint32_t serial, const char *suffix)
{
	/* The precision prints nothing for 0. */
	return snprintf(leaf, NAME_MAX + 1, "%.*s%c%d%s%.0u%s", (int)len, stem,
			joint, pid, serial > 1 ? "." : "",
			serial > 1 ? serial : 0, suffix) <= NAME_MAX;
}

void launch_own_name(char leaf[NAME_MAX + 1], const char *name, pid_t pid,
		     uint32_t serial)
{
	join(leaf, name, strnlen(name, NAME_BYTES), '-', pid, serial, SUFFIX);
	for (char *c = leaf; *c; c++)
		if ((unsigned char)*c <= ' ' || *c == '/' ||
		    (c == leaf && strchr(".-", *c)))
			*c = '_';
}

bool launch_child_name(char leaf[NAME_MAX + 1], const struct launch *launch,
		       const char *name, pid_t pid, uint32_t serial)
{
	const char *root = basename(launch->record);
	const char *suffix = strrchr(root, '.');

	if (launch->children == LAUNCH_CHILDREN_NAMED) {
		launch_own_name(leaf, name, pid, serial);
		return true;
	}
	if (!suffix || strcmp(suffix, SUFFIX) != 0)
		suffix = root + strlen(root);
	return join(leaf, root, (size_t)(suffix - root), '.', pid, serial,
		    suffix);
}

socklen_t launch_desk_address(struct sockaddr_un *address, uint64_t id)
{
	int len;

	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	len = snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1,
		       "heaptally-" LAUNCH_HEX, id);
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 +
			   (size_t)len);
}
