/* SPDX-License-Identifier: MIT */
/*
 * The file behind a recording. It is made under a temporary name, locked,
 * given its blocks, and filled in; only then does it take its own name.
 */
#ifndef HTALLY_EXPORT_RECORD_RECORD_H
#define HTALLY_EXPORT_RECORD_RECORD_H

#include "export/record/host.h"
#include "lib/error.h"
#include "lib/file.h"

#define HTALLY_RECORD_SUFFIX ".htr"
/* A host that was killed during set-up leaves a file with this prefix. */
#define HTALLY_RECORD_DRAFT_PREFIX ".heaptally-draft-"
/* A dead host's recording moves here when another takes its path. */
#define HTALLY_RECORD_PREVIOUS_SUFFIX ".prev"

struct htally_record {
	struct htally_kept_fd file;
	int dir;	/* open while draft is set */
	char draft[64]; /* the temporary name, while the file has it */
	pid_t maker;	/* a forked child must leave the draft alone */
	uint64_t group;
	bool automatic;
	bool published;
	bool sparse; /* set before it is created: the caller reserves */
	size_t leaf; /* where the name starts in path */
	char path[HTALLY_PATH_SIZE];
};

/* @option is the record option. All these do nothing if it was empty. */
int htally_record_create(struct htally_record *record, const char *option,
			 size_t size, const struct htally_error *error);
/* Gives a sparse file all its blocks after all. */
int htally_record_reserve(const struct htally_record *record, size_t size,
			  const struct htally_error *error);
int htally_record_publish(struct htally_record *record,
			  const struct htally_region *region,
			  const struct htally_error *error);
/* Marks a clean end, at which an automatic recording is removed. */
void htally_record_finish(struct htally_record *record,
			  const struct htally_region *region);
void htally_record_close(struct htally_record *record);

static inline int htally_record_fd(const struct htally_record *record)
{
	return record->file.kept ? record->file.fd : -1;
}

static inline const char *htally_record_path(const struct htally_record *record)
{
	return record->published ? record->path : NULL;
}

/* Unlike rename(), this fails if anything at all has the name. */
int htally_move_to_new(int dir, const char *from, const char *to);

/* Opens the folder for record=auto, making it if need be. Returns an fd. */
int htally_record_open_auto_dir(char *path, size_t size,
				const struct htally_error *error);

#endif
