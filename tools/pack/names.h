/* SPDX-License-Identifier: MIT */
/* Reading the names in a pack. All its members share them. */
#ifndef HTALLY_TOOLS_PACK_NAMES_H
#define HTALLY_TOOLS_PACK_NAMES_H

#include <heaptally/recording.h>

#include "lib/error.h"
#include "tools/pack/bytes.h"
#include "tools/profile/symbols.h"

/* Starts the list of processes that have generated code, after the binaries. */
#define PACK_PROCESSES_TAG "jit\n"

struct pack_names;

struct pack_binary {
	const struct pack_names *names;
	/* No other in this process has it, even after this one is freed. */
	uint64_t serial;
	struct symbol_segment text;
	size_t first_warning;
	size_t warning_count;
	size_t first_address;
	size_t address_count;
};

/* Takes @block over, and checks all of it. Returns 0, or -errno with a cause. */
int pack_names_parse(struct bytes block, uint64_t file_size,
		     struct pack_names **out, const struct htally_error *error);
void pack_names_free(struct pack_names *names);
/* NULL past the last. */
const struct pack_binary *pack_names_binary(const struct pack_names *names,
					    uint64_t index);
/* The one that stands for a process's code in no module; or NULL. */
const struct pack_binary *pack_names_generated(const struct pack_names *names,
					       const struct htally_host *host);

/* What was said of it at packing time. @index is below its warning_count. */
const char *pack_binary_warning(const struct pack_binary *binary, size_t index);

/* As binary_text() and symbols_at(). Both pass its warnings on to @symbols. */
struct symbol_segment pack_binary_text(const struct pack_binary *binary,
				       struct symbols *symbols);
const struct symbol_chain *pack_binary_at(const struct pack_binary *binary,
					  struct symbols *symbols,
					  const char *path, uint64_t address);
/* The same, but NULL for an address that it lacks. */
const struct symbol_chain *pack_binary_find(const struct pack_binary *binary,
					    struct symbols *symbols,
					    uint64_t address);

#endif
