// SPDX-License-Identifier: MIT
#include "tools/report/json.h"

#include <math.h>
#include <stdio.h>

#include "export/format/escape.h"

static void begin(struct json *json, const char *key)
{
	if (json->comma)
		htally_text_char(&json->text, ',');
	json->comma = true;
	if (!key)
		return;
	htally_escape(&json->text, key, HTALLY_AS_JSON);
	htally_text_char(&json->text, ':');
}

void json_open(struct json *json, const char *key, char bracket)
{
	begin(json, key);
	htally_text_char(&json->text, bracket);
	json->comma = false;
}

void json_close(struct json *json, char bracket)
{
	htally_text_char(&json->text, bracket);
	json->comma = true;
}

void json_count(struct json *json, const char *key, uint64_t value)
{
	begin(json, key);
	htally_text_u64(&json->text, value, 0);
}

void json_number(struct json *json, const char *key, double value)
{
	char digits[32];

	snprintf(digits, sizeof(digits), "%.15g", isfinite(value) ? value : 0);
	begin(json, key);
	htally_text_str(&json->text, digits);
}

void json_bool(struct json *json, const char *key, bool value)
{
	begin(json, key);
	htally_text_str(&json->text, value ? "true" : "false");
}

void json_string(struct json *json, const char *key, const char *value)
{
	begin(json, key);
	if (value)
		htally_escape(&json->text, value, HTALLY_AS_JSON);
	else
		htally_text_str(&json->text, "null");
}
