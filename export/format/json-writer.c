// SPDX-License-Identifier: MIT
#include "export/format/json-writer.h"

#include "export/format/escape.h"

static void put_break(struct htally_json *json)
{
	if (json->new_line)
		htally_text_char(json->out, '\n');
	json->new_line = false;
}

struct htally_text *htally_json_key(struct htally_json *json, const char *key)
{
	if (json->follows)
		htally_text_str(json->out, json->new_line ? "," : json->comma);
	json->follows = true;
	put_break(json);
	if (key) {
		htally_text_char(json->out, '"');
		htally_text_str(json->out, key);
		htally_text_char(json->out, '"');
		htally_text_str(json->out, json->colon);
	}
	return json->out;
}

void htally_json_open(struct htally_json *json, const char *key, char bracket)
{
	htally_text_char(htally_json_key(json, key), bracket);
	json->follows = false;
}

void htally_json_close(struct htally_json *json, char bracket)
{
	put_break(json);
	htally_text_char(json->out, bracket);
	json->follows = true;
}

void htally_json_end_line(struct htally_json *json)
{
	htally_text_str(json->out, "}\n");
	json->follows = false;
}

void htally_json_u64(struct htally_json *json, const char *key, uint64_t value)
{
	htally_text_u64(htally_json_key(json, key), value, 0);
}

void htally_json_i64(struct htally_json *json, const char *key, int64_t value)
{
	htally_text_i64(htally_json_key(json, key), value, 0);
}

void htally_json_bool(struct htally_json *json, const char *key, bool value)
{
	htally_text_str(htally_json_key(json, key), value ? "true" : "false");
}

void htally_json_string(struct htally_json *json, const char *key,
			const char *value)
{
	struct htally_text *out = htally_json_key(json, key);

	if (value)
		htally_escape(out, value, HTALLY_AS_JSON);
	else
		htally_text_str(out, "null");
}
