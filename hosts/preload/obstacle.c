// SPDX-License-Identifier: MIT
/* Telling beforehand that the dynamic linker would not load a preload. */
#include "hosts/preload/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The kernel's limits on a #! line, and on scripts that run scripts. */
#define HEAD_BYTES 256
#define INTERPRETERS_MAX 5

#define STATIC "is statically linked"
#define SANITIZED "uses a sanitizer's library, which must come first"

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
		const size_t len = strcspn(dirs, ":");

		/* Not by snprintf(), for the sake of a small stack. */
		if (len + strlen(name) + 1 < size) {
			char *end = mempcpy(buf, dirs, len);

			stpcpy(stpcpy(end, len ? "/" : ""), name);
			if (runnable(buf))
				return buf;
		}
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

/* The last two can't bear an allocator in front of theirs, and the others anything. */
static bool names_sanitizer(const char *text, bool wraps_malloc)
{
	return strstr(text, "libasan.so") || strstr(text, "libhwasan.so") ||
	       strstr(text, "libclang_rt.asan") ||
	       (wraps_malloc &&
		(strstr(text, "libtsan.so") || strstr(text, "liblsan.so") ||
		 strstr(text, "libclang_rt.tsan")));
}

static bool read_segment(int fd, const ElfW(Ehdr) * elf, size_t i,
			 ElfW(Phdr) * segment)
{
	return i < elf->e_phnum &&
	       pread(fd, segment, sizeof(*segment),
		     (off_t)(elf->e_phoff + i * sizeof(*segment))) ==
		       sizeof(*segment);
}

/* Returns the address of the name of the first library that it needs, or 0. */
static uint64_t first_needed(int fd, const ElfW(Phdr) * dynamic)
{
	uint64_t strings = 0, needed = 0;
	ElfW(Dyn) entries[16];

	for (uint64_t at = 0; at < dynamic->p_filesz; at += sizeof(entries)) {
		const ssize_t len = pread(fd, entries, sizeof(entries),
					  (off_t)(dynamic->p_offset + at));

		if (len < (ssize_t)sizeof(*entries))
			return 0;
		for (size_t i = 0; i < (size_t)len / sizeof(*entries); i++) {
			if (entries[i].d_tag == DT_NULL)
				return 0;
			if (entries[i].d_tag == DT_STRTAB)
				strings = entries[i].d_un.d_ptr;
			if (entries[i].d_tag == DT_NEEDED && !needed)
				needed = entries[i].d_un.d_val;
			if (strings && needed)
				return strings + needed;
		}
	}
	return 0;
}

/* Compilers make a sanitizer's library the first. */
static bool needs_sanitizer(int fd, const ElfW(Ehdr) * elf, bool wraps_malloc)
{
	ElfW(Phdr) segment;
	uint64_t address = 0;
	char name[32] = "";

	for (size_t i = 0; !address && read_segment(fd, elf, i, &segment); i++)
		if (segment.p_type == PT_DYNAMIC)
			address = first_needed(fd, &segment);
	for (size_t i = 0; address && read_segment(fd, elf, i, &segment); i++) {
		const uint64_t within = address - segment.p_vaddr;

		if (segment.p_type == PT_LOAD && within < segment.p_filesz)
			return pread(fd, name, sizeof(name) - 1,
				     (off_t)(segment.p_offset + within)) > 0 &&
			       names_sanitizer(name, wraps_malloc);
	}
	return false;
}

static const char *check_elf(int fd, const ElfW(Ehdr) * elf, const char *path,
			     bool wraps_malloc)
{
	ElfW(Phdr) segment;

	if (elf->e_ident[EI_CLASS] != own_header.e_ident[EI_CLASS] ||
	    elf->e_machine != own_header.e_machine)
		return "is built for another architecture";
	for (size_t i = 0; i < elf->e_phnum; i++) {
		if (!read_segment(fd, elf, i, &segment))
			return NULL;
		if (segment.p_type == PT_INTERP)
			return needs_sanitizer(fd, elf, wraps_malloc) ?
				       SANITIZED :
				       check_linker(fd, &segment);
	}
	/* The dynamic linker names no linker either, and runs programs. */
	if (elf->e_type == ET_DYN && !strncmp(basename(path), "ld-", 3))
		return NULL;
	return STATIC;
}

/* @line is shorter than @name. */
static const char *interpreter_of(const char *line, char name[HEAD_BYTES])
{
	line += strspn(line, " \t");
	*(char *)mempcpy(name, line, strcspn(line, " \t\n")) = '\0';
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

static bool is_sanitizer(const char *why)
{
	return !strcmp(why, SANITIZED);
}

static const char *blame_interpreter(const char *why)
{
	if (launch_obstacle_is_static(why))
		return "has an interpreter that " STATIC;
	return is_sanitizer(why) ?
		       why :
		       "has an interpreter that is set-uid or foreign";
}

const char *launch_obstacle(const char *path, char *const *env,
			    bool wraps_malloc)
{
	const char *preloads = launch_getenv(env, LAUNCH_PRELOAD);
	char name[HEAD_BYTES];

	if (preloads && names_sanitizer(preloads, wraps_malloc))
		return SANITIZED;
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
			why = why ? why :
				    check_elf(fd, &head.elf, path,
					      wraps_malloc);
		}
		close(fd);
		if (why && i)
			return blame_interpreter(why);
		if (strncmp(head.text, "#!", 2) != 0)
			return why;
		path = interpreter_of(head.text + 2, name);
	}
	return NULL;
}
