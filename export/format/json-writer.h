/* SPDX-License-Identifier: MIT */
/*
 * Writes nested JSON as it goes. A key is one of our own words, and is not
 * escaped; it is NULL within an array, and at the top. All calls are wait-free.
 */
#ifndef HTALLY_EXPORT_FORMAT_JSON_WRITER_H
#define HTALLY_EXPORT_FORMAT_JSON_WRITER_H

#include "lib/text.h"

struct htally_json {
	struct htally_text *out;
	/* Set these after htally_json_start() for a layout with spaces. */
	const char *colon;
	const char *comma;
	bool follows;  /* the next value has one before it */
	bool new_line; /* the next value or bracket starts a line */
};

static inline struct htally_json htally_json_start(struct htally_text *out)
{
	return (struct htally_json){ .out = out, .colon = ":", .comma = "," };
}

static inline void htally_json_break(struct htally_json *json)
{
	json->new_line = true;
}

/* Writes all that comes before a value. The caller then writes that to it. */
struct htally_text *htally_json_key(struct htally_json *json, const char *key);

/* @bracket is '{' or '[', and then its partner. */
void htally_json_open(struct htally_json *json, const char *key, char bracket);
void htally_json_close(struct htally_json *json, char bracket);
/* Closes the outermost object, and ends its line. Another may follow. */
void htally_json_end_line(struct htally_json *json);

void htally_json_u64(struct htally_json *json, const char *key, uint64_t value);
void htally_json_i64(struct htally_json *json, const char *key, int64_t value);
void htally_json_bool(struct htally_json *json, const char *key, bool value);
/* NULL becomes null. */
void htally_json_string(struct htally_json *json, const char *key,
			const char *value);

#endif
