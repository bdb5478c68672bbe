/* SPDX-License-Identifier: MIT */
/* What a lone snapshot and a recording share in JSON. */
#ifndef HTALLY_EXPORT_FORMAT_JSON_H
#define HTALLY_EXPORT_FORMAT_JSON_H

#include "export/format/json-writer.h"
#include "stats/snapshot.h"

struct htally_lineage;

/*
 * Adds the members that describe @snap to the open object. @lineage is its
 * recording's, or NULL. Wait-free.
 */
void htally_json_snapshot(struct htally_json *json,
			  const struct htally_snapshot *snap,
			  const struct htally_lineage *lineage);

/* The member "inside", if the space of row @id lives in another. */
void htally_json_outers(struct htally_json *json,
			const struct htally_snapshot *snap, uint32_t id);
/* The member "gc_kinds", if @snap has any. */
void htally_json_kinds(struct htally_json *json,
		       const struct htally_snapshot *snap);

#endif
