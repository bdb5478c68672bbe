/* SPDX-License-Identifier: MIT */
/*
 * A file that takes its name only when whole. With O_TMPFILE it has no name
 * while it is written, so even SIGKILL leaves nothing. Elsewhere it has a
 * hidden one. These calls allocate, and block signals for a moment.
 */
#ifndef HTALLY_LIB_DRAFT_H
#define HTALLY_LIB_DRAFT_H

#include <sys/stat.h>

#include "lib/compiler.h"

/*
 * Told the hidden name once the file has it, and NULL once it has not, with
 * signals blocked. A program can then remove the file if it is interrupted.
 */
typedef void htally_draft_watch_fn(const char *hidden);

struct htally_draft {
	htally_draft_watch_fn *watch; /* or NULL; the caller sets this */
	const char *path;
	char *hidden;
	bool has_hidden_name;
	int unnamed; /* the file while it has no name at all, or -1 */
};

/*
 * Returns a descriptor for the caller to close, or -errno. The file has @mode
 * less the umask; or the mode and, if allowed, the owner of @old. @path must
 * last as long as the draft.
 */
int htally_draft_open(struct htally_draft *draft, const char *path, mode_t mode,
		      const struct stat *old);
/* Ends the draft. With @keep it takes its name, or else is removed. */
int htally_draft_finish(struct htally_draft *draft, bool keep);

#endif
