/* SPDX-License-Identifier: MIT */
/* A file for each format, behind tables in format.c and format-recording.c. */
#ifndef HTALLY_EXPORT_FORMAT_FORMAT_H
#define HTALLY_EXPORT_FORMAT_FORMAT_H

#include <heaptally/recording.h>

#include "lib/text.h"
#include "stats/snapshot.h"

/* Returns 0, or -EINVAL for no snapshot or an unknown format. */
int htally_print_snapshot(struct htally_text *out,
			  const struct htally_snapshot *snap,
			  enum htally_format format);

void htally_print_text(struct htally_text *out,
		       const struct htally_snapshot *snap);
/* The same, with a line that names @host unless that is NULL. */
void htally_print_host_text(struct htally_text *out,
			    const struct htally_snapshot *snap,
			    const struct htally_host *host);
void htally_print_mpl(struct htally_text *out,
		      const struct htally_snapshot *snap);
void htally_print_json(struct htally_text *out,
		       const struct htally_snapshot *snap);
void htally_print_prometheus(struct htally_text *out,
			     const struct htally_snapshot *snap);

/* These return 0 or -ENOMEM. */
int htally_print_json_recordings(
	struct htally_text *out,
	const struct htally_recording *const *recordings, size_t count);
int htally_print_prometheus_recordings(
	struct htally_text *out,
	const struct htally_recording *const *recordings, size_t count);
int htally_print_perfetto(struct htally_text *out,
			  const struct htally_recording *const *recordings,
			  size_t count);

#endif
