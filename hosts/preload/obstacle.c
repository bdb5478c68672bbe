// SPDX-License-Identifier: MIT
/* Telling beforehand that the dynamic linker would not load a preload. */
#include "hosts/preload/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The kernel's limits on a #! line, and on scripts that run scripts. */
#define HEAD_BYTES 256
#define INTERPRETERS_MAX 5

#define STATIC "is statically linked"

#ifdef __GLIBC__
#define BUILT_FOR_MUSL false
#else
#define BUILT_FOR_MUSL true
#endif

/* The linker's name for our own header. */
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start")
	__attribute__((visibility("hidden")));

union head {
	ElfW(Ehdr) elf;
	char text[HEAD_BYTES];
};

static bool runnable(const char *path)
{
	struct stat info;

	return !stat(path, &info) && S_ISREG(info.st_mode) &&
	       !access(path, X_OK);
}

const char *launch_which(const char *name, char *buf, size_t size)
{
	const char *dirs = launch_getenv(environ, "PATH");

	if (strchr(name, '/'))
		return name;
	for (dirs = dirs ? dirs : "/bin:/usr/bin";; dirs++) {
		const int len = (int)strcspn(dirs, ":");

		if ((size_t)snprintf(buf, size, "%.*s%s%s", len, dirs,
				     len ? "/" : "", name) < size &&
		    runnable(buf))
			return buf;
		dirs += len;
		if (!*dirs)
			return NULL;
	}
}

static bool sets_gid(const struct stat *info)
{
	return info->st_mode & S_ISGID && info->st_mode & S_IXGRP;
}

bool launch_sets_ids(const char *path)
{
	struct stat info;

	return !stat(path, &info) &&
	       (info.st_mode & S_ISUID || sets_gid(&info));
}

/* The linker minds only a change of ids, so root may preload into su. */
static const char *privilege_of(const char *path)
{
	struct stat info;

	if (stat(path, &info))
		return NULL;
	if (info.st_mode & S_ISUID && info.st_uid != getuid())
		return "is set-uid";
	if (sets_gid(&info) && info.st_gid != getgid())
		return "is set-gid";
	if (getuid() && getxattr(path, "security.capability", NULL, 0) > 0)
		return "has file capabilities";
	return NULL;
}

static const char *check_linker(int fd, const ElfW(Phdr) * segment)
{
	char name[HEAD_BYTES] = "";

	if (pread(fd, name, sizeof(name) - 1, (off_t)segment->p_offset) > 0 &&
	    !!strstr(name, "/ld-musl") != BUILT_FOR_MUSL)
		return "uses another C library";
	return NULL;
}

static const char *check_elf(int fd, const ElfW(Ehdr) * elf, const char *path)
{
	ElfW(Phdr) segment;

	if (elf->e_ident[EI_CLASS] != own_header.e_ident[EI_CLASS] ||
	    elf->e_machine != own_header.e_machine)
		return "is built for another architecture";
	for (size_t i = 0; i < elf->e_phnum; i++) {
		const uint64_t offset = elf->e_phoff + i * sizeof(segment);

		if (pread(fd, &segment, sizeof(segment), (off_t)offset) !=
		    sizeof(segment))
			return NULL;
		if (segment.p_type == PT_INTERP)
			return check_linker(fd, &segment);
	}
	/* The dynamic linker names no linker either, and runs programs. */
	if (elf->e_type == ET_DYN && !strncmp(basename(path), "ld-", 3))
		return NULL;
	return STATIC;
}

static const char *interpreter_of(const char *line, char name[HEAD_BYTES])
{
	line += strspn(line, " \t");
	snprintf(name, HEAD_BYTES, "%.*s", (int)strcspn(line, " \t\n"), line);
	return name;
}

bool launch_obstacle_is_static(const char *why)
{
	return strstr(why, STATIC);
}

/*
 * access() judges by the real ids, and without the capabilities that a process
 * such as setpriv keeps until exec: that is, as the linker will be judged.
 */
const char *launch_own_obstacle(const char *preload)
{
	if (getuid() != geteuid() || getgid() != getegid())
		return "starts with effective ids that are not its real ones";
	if (!strchr(preload, '/') || !access(preload, R_OK))
		return NULL;
	return errno == EACCES ?
		       "runs as a user who may not read the preload (install heaptally where all may)" :
		       "can't find the preload";
}

const char *launch_obstacle(const char *path)
{
	char name[HEAD_BYTES];

	for (int i = 0; i < INTERPRETERS_MAX && runnable(path); i++) {
		const int fd = open(path, O_RDONLY | O_CLOEXEC);
		union head head = { .text = "" };
		const char *why = NULL;

		/* A set-uid program is often unreadable. */
		if (fd < 0)
			return privilege_of(path);
		if (read(fd, &head, sizeof(head) - 1) >= SELFMAG &&
		    !memcmp(head.text, ELFMAG, SELFMAG)) {
			why = privilege_of(path);
			why = why ? why : check_elf(fd, &head.elf, path);
		}
		close(fd);
		if (why && i)
			return launch_obstacle_is_static(why) ?
				       "has an interpreter that " STATIC :
				       "has an interpreter that is set-uid or foreign";
		if (strncmp(head.text, "#!", 2) != 0)
			return why;
		path = interpreter_of(head.text + 2, name);
	}
	return NULL;
}
