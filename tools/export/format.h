/* SPDX-License-Identifier: MIT */
/* The formats of heaptally export: the library's, and those of formats.def. */
#ifndef HTALLY_TOOLS_EXPORT_FORMAT_H
#define HTALLY_TOOLS_EXPORT_FORMAT_H

#include "tools/profile/past.h"
#include "tools/profile/profile.h"
#include "tools/tree/tour.h"
#include "tools/util/output.h"

struct export_job {
	const struct format *format;
	/* One of these is set. The target is loaded; the tree may be empty. */
	const struct target *target;
	struct tree *tree;
	struct tour *tour; /* room for one, which the command then describes */
	struct symbols *symbols; /* kept from round to round */
	struct heap_query heap;
	uint64_t at_ns;	 /* or TOUR_LAST */
	struct point at; /* the target's, with --at; else zeroed */
	bool by_process;
	bool trim; /* stacks end at their holders */
};

struct format {
	const char *name;
	const char *summary;
	const char
		*suffix; /* of an -o FILE that implies this format; or NULL */
	uint32_t load;	 /* HTALLY_LOAD_* flags */
	bool binary;	 /* not for a terminal */
	bool profiles;	 /* takes --profile */
	bool latest;	 /* has no past for --at to pick from */
	enum htally_format library; /* for formats that the library writes */
	/* Returns 0, the -errno of a write, or 1 after saying what is wrong. */
	int (*write)(const struct export_job *job, struct output *out);
};

/* The library's come first, by enum htally_format. NULL past the last. */
const struct format *format_at(size_t index);

/*
 * Calls @visit for each process that has a heap profile. It gets @heap, made to
 * leave out what an earlier process has shown.
 */
void export_profiles(const struct export_job *job,
		     const struct heap_query *heap,
		     void (*visit)(struct profile *profile,
				   const struct heap_query *heap, void *arg),
		     void *arg);
/* NAME:PID, from symbols_intern(). */
const char *export_process(const struct profile *profile);

#define FORMAT(name) extern const struct format name##_format;
#include "tools/export/formats.def"
#undef FORMAT

#endif
