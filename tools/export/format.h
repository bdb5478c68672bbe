/* SPDX-License-Identifier: MIT */
/* The formats of heaptally export: the library's, and those of formats.def. */
#ifndef HTALLY_TOOLS_EXPORT_FORMAT_H
#define HTALLY_TOOLS_EXPORT_FORMAT_H

#include "tools/profile/heap.h"
#include "tools/profile/past.h"
#include "tools/target/target.h"
#include "tools/util/output.h"

struct export_job {
	const struct format *format;
	const struct target *targets;
	size_t count; /* with --all, it may be 0 */
	bool all;
	struct symbols *symbols; /* kept from round to round */
	struct heap_query heap;
	bool profile_given;
	bool trim;	 /* stacks end at their holders */
	struct point at; /* with --at, which is for one target; else zeroed */
};

struct format {
	const char *name;
	const char *summary;
	const char
		*suffix; /* of an -o FILE that implies this format; or NULL */
	uint32_t load;	 /* HTALLY_LOAD_* flags */
	bool binary;	 /* not for a terminal */
	bool profiles;	 /* takes --profile */
	enum htally_format library; /* for formats that the library writes */
	/* Returns 0, the -errno of a write, or 1 after saying what is wrong. */
	int (*write)(const struct export_job *job, struct output *out);
};

/* The library's come first, by enum htally_format. NULL past the last. */
const struct format *format_at(size_t index);

#define FORMAT(name) extern const struct format name##_format;
#include "tools/export/formats.def"
#undef FORMAT

#endif
