/* SPDX-License-Identifier: MIT */
/* log-file: the one sink that makes system calls while sampling. */
#ifndef HTALLY_EXPORT_LOG_H
#define HTALLY_EXPORT_LOG_H

#include <heaptally/instance.h>

#include "lib/error.h"
#include "lib/file.h"
#include "stats/snapshot.h"

struct htally_log {
	struct htally_kept_fd file;
	htally_printer_fn *print; /* NULL if there is no log */
	bool reopens; /* set before it is opened: keep no descriptor if possible */
	char path[HTALLY_PATH_SIZE];
	/* Most snapshots fit, and so are appended in one piece. */
	char buf[32768];
};

/*
 * An empty @path gives a log that writes nothing. It may not be the file at
 * @record, which is about to be replaced; that is "" if there is none.
 */
int htally_log_open(struct htally_log *log, const char *path,
		    const char *record, htally_printer_fn *print,
		    const struct htally_error *error);
void htally_log_close(struct htally_log *log);
/* Needs the token. Returns 0 or -errno. */
int htally_log_write(struct htally_log *log,
		     const struct htally_snapshot *snap);

#endif
