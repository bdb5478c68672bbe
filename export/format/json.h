/* SPDX-License-Identifier: MIT */
/* Members of a JSON object that already has one. All of these are wait-free. */
#ifndef HTALLY_EXPORT_FORMAT_JSON_H
#define HTALLY_EXPORT_FORMAT_JSON_H

#include "lib/text.h"
#include "stats/snapshot.h"

void htally_json_put_u64(struct htally_text *out, const char *key,
			 uint64_t value);
void htally_json_put_bool(struct htally_text *out, const char *key, bool value);
void htally_json_put_string(struct htally_text *out, const char *key,
			    const char *value);
/* All the members that describe @snap. */
void htally_json_put_snapshot(struct htally_text *out,
			      const struct htally_snapshot *snap);

#endif
