/* SPDX-License-Identifier: MIT */
/* One ELF file: its identity, its code and its symbol table. */
#ifndef HTALLY_TOOLS_PROFILE_OBJECT_H
#define HTALLY_TOOLS_PROFILE_OBJECT_H

#include <gelf.h>

#include "tools/profile/spans.h"

/* A zeroed one is closed, and knows nothing. */
struct object {
	Elf *elf;
	int fd;	    /* -1 if it lies in memory */
	char *path; /* that it was opened by; or NULL likewise */
	uint64_t size;
	uint64_t mtime_ns;
	uint64_t bias;	   /* to be set if it was copied from a host's memory */
	char *build_id;	   /* in hexadecimal; "" if it has none */
	struct spans code; /* executable sections */

	/* The rest is private. */
	bool symbols_read;
	struct spans symbols;
	Elf_Data *symbol_names;
	void **kept;
	size_t kept_count;
};

/* These two return 0, the error from opening it, or -ENOEXEC. */
int object_open(struct object *object, const char *path);
/* Takes over @bytes, which are from malloc(), even if it fails. */
int object_adopt(struct object *object, void *bytes, size_t size);
void object_close(struct object *object);
/* Frees @bytes when it is closed. */
void object_keep(struct object *object, void *bytes);

/* Whether it was written in place since it was opened. */
bool object_rewritten(const struct object *object);
/* NULL unless it is there, with its content. */
Elf_Scn *object_section(const struct object *object, const char *name);
bool object_has_dwarf(const struct object *object);
/*
 * The name of the file that has part of its DWARF, as dwz leaves it; or NULL.
 * Then sets @id to that file's build id, which is to be freed.
 */
const char *object_shared_link(const struct object *object, char **id);
/* The CRC-32 that .gnu_debuglink gives for a debug file. */
uint32_t object_crc(const struct object *object);
/* The extents of the functions in its symbol table. */
const struct spans *object_functions(struct object *object);
/* The function whose extent holds @address, or NULL. Never just the nearest. */
const char *object_symbol(struct object *object, uint64_t address);
/* Finds the executable segment, if there is exactly one. */
bool object_text(const struct object *object, GElf_Phdr *text);

#endif
