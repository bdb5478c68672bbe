/* SPDX-License-Identifier: MIT */
/*
 * Names for addresses. One struct symbols serves any number of recordings, and
 * reads each binary once. It prints nothing unless asked, and never uses the
 * network. What it returns lasts until symbols_free().
 */
#ifndef HTALLY_TOOLS_PROFILE_SYMBOLS_H
#define HTALLY_TOOLS_PROFILE_SYMBOLS_H

#include <sys/types.h>

#include <heaptally/sampled.h>

#include "lib/compiler.h"

/* Strings are any bytes, never NULL, and equal only if their pointers are. */
struct symbol {
	const char *name;	 /* demangled; or like "libc.so.6+0x2724a" */
	const char *system_name; /* as the linker has it; or see tails.h */
	const char *file;	 /* "" if unknown */
	uint32_t line;		 /* 0 if unknown */
	bool inlined;		 /* into the next frame outward */
};

/* What is at one address: innermost first, and at least one. */
struct symbol_chain {
	size_t count;
	struct symbol items[];
};

/* Part of a module's file, at an address that lacks the module's bias. */
struct symbol_segment {
	uint64_t address;
	uint64_t size;
	uint64_t offset;
};

struct symbols;
struct binary;
struct htally_recording;
struct jit_names;

struct symbols *symbols_new(void);
void symbols_free(struct symbols *symbols);

/* Why some frames lack names or lines: one line each, and NULL past the last. */
const char *symbols_warning(const struct symbols *symbols, size_t index);
/* Prints those not yet printed, on standard error. */
void symbols_warn(struct symbols *symbols);

/* The one copy of a string. NULL counts as "". */
const char *symbols_intern(struct symbols *symbols, const char *text);
/* For a frame that is known by name. */
const struct symbol_chain *symbols_named(struct symbols *symbols,
					 const char *name, const char *file,
					 uint32_t line);

/* Finds a module's files, or adds a warning. @pid is the live host, or 0. */
struct binary *symbols_binary(struct symbols *symbols,
			      const struct htally_module *module, pid_t pid);
/* @address lacks the module's bias. */
const struct symbol_chain *symbols_at(struct symbols *symbols,
				      struct binary *binary, uint64_t address);
/* Where its code is; of size 0 if that is not known. */
struct symbol_segment binary_text(const struct binary *binary);

/* For an address in no module, by the host's perf map. NULL if it has no name. */
const struct symbol_chain *
symbols_generated(struct symbols *symbols,
		  const struct htally_recording *recording, pid_t pid,
		  uint64_t address);
/* What that reads them from. Its warnings are added. */
const struct jit_names *symbols_jit(struct symbols *symbols,
				    const struct htally_recording *recording,
				    pid_t pid);

/*
 * For names that were looked up elsewhere, as a pack's were. @source is any
 * number that stands for their binary. Strings are copied, and a warning is
 * added only once. symbols_kept() is NULL until symbols_keep().
 */
const struct symbol_chain *symbols_kept(const struct symbols *symbols,
					uint64_t source, uint64_t address);
const struct symbol_chain *symbols_keep(struct symbols *symbols,
					uint64_t source, uint64_t address,
					const struct symbol *items,
					size_t count);
void symbols_keep_warning(struct symbols *symbols, uint64_t source,
			  size_t index, const char *text);

#endif
