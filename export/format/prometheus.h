/* SPDX-License-Identifier: MIT */
#ifndef HTALLY_EXPORT_FORMAT_PROMETHEUS_H
#define HTALLY_EXPORT_FORMAT_PROMETHEUS_H

#include "export/read/replay.h"
#include "lib/text.h"
#include "stats/snapshot.h"

struct htally_lineage;

struct htally_prom_source {
	const struct htally_snapshot *snap;
	const struct htally_host *host;	      /* NULL for a lone snapshot */
	const struct htally_lineage *lineage; /* or NULL */
	char run[HTALLY_RUN_SIZE];	      /* of @host */
};

/* No two of @sources may have the same host labels. Wait-free. */
void htally_prom_print(struct htally_text *out,
		       const struct htally_prom_source *sources, size_t count);

#endif
