// SPDX-License-Identifier: MIT
#include "tools/pages/spelling.h"

#include "lib/text.h"
#include "tools/util/cli.h"

static bool read_unit(const char *text, uint32_t *unit)
{
	char digits[5] = "";

	if (text[0] != '\\' || text[1] != 'u')
		return false;
	for (size_t i = 0; i < 4; i++) {
		digits[i] = text[2 + i];
		if (!digits[i] || !strchr("0123456789abcdefABCDEF", digits[i]))
			return false;
	}
	*unit = (uint32_t)strtoul(digits, NULL, 16);
	return true;
}

static char *put_code(char *out, uint32_t code)
{
	const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	static const uint8_t lead[] = { 0, 0xc0, 0xe0, 0xf0 };

	/* A name is a C string. */
	if (!code)
		return stpcpy(out, "\\000");
	*out++ = (char)(lead[more] | code >> 6 * more);
	for (int i = more - 1; i >= 0; i--)
		*out++ = (char)(0x80 | (code >> 6 * i & 0x3f));
	return out;
}

/* Returns the length of the escape at @text, or 0 if JSON has no such one. */
static size_t read_escape(const char *text, uint32_t *code)
{
	static const char letters[] = "\"\\/bfnrt", bytes[] = "\"\\/\b\f\n\r\t";
	const char *letter = memchr(letters, text[1], sizeof(letters) - 1);
	uint32_t low;

	if (letter) {
		*code = (uint8_t)bytes[letter - letters];
		return 2;
	}
	if (!read_unit(text, code))
		return 0;
	if (*code >> 10 != 0xd800 >> 10 || !read_unit(text + 6, &low) ||
	    low >> 10 != 0xdc00 >> 10)
		return 6;
	*code = 0x10000 + ((*code & 0x3ff) << 10 | (low & 0x3ff));
	return 12;
}

/* @out has room for @len bytes and a NUL. False if @text is not JSON. */
static bool decode(char *out, const char *text, size_t len)
{
	for (const char *end = text + len; text < end;) {
		uint32_t code = 0;
		const size_t used = *text == '\\' ?
					    read_escape(text, &code) :
					    htally_utf8_decode(text, &code);

		if (!used || used > (size_t)(end - text) || *text == '"' ||
		    (uint8_t)*text < ' ')
			return false;
		out = put_code(out, code);
		text += used;
	}
	*out = '\0';
	return true;
}

static bool is_octal(const char *text)
{
	for (size_t i = 0; i < 3; i++)
		if (text[i] < '0' || text[i] > '7')
			return false;
	return true;
}

/*
 * Undoes the \ooo of export/format/escape.h, so that an export reads as its
 * census.
 */
static void restore_bytes(char *name)
{
	char *out = name;

	for (; *name; name++) {
		int byte = 0;

		if (*name == '\\' && is_octal(name + 1))
			byte = (name[1] - '0') << 6 | (name[2] - '0') << 3 |
			       (name[3] - '0');
		if ((byte >= 0x80 && byte <= 0xff) ||
		    (byte == '\\' && is_octal(name + 4))) {
			*out++ = (char)byte;
			name += 3;
		} else {
			*out++ = *name;
		}
	}
	*out = '\0';
}

uint32_t spelling_add(struct spellings *names, const char *text, size_t len)
{
	uint32_t *type = map_add(&names->written, text, len, sizeof(*type));
	char *name = cli_resize(NULL, len + 1, 1);

	names->raw = names->raw || !decode(name, text, len);
	if (names->raw) {
		*type = names->type_count++;
	} else {
		restore_bytes(name);
		*type = map_number(&names->decoded, name, strlen(name));
		names->type_count = (uint32_t)names->decoded.count;
	}
	free(name);
	return *type;
}

const char **spellings_list(const struct spellings *names)
{
	const struct map *from = names->raw ? &names->written : &names->decoded;
	const char **list = cli_resize(NULL, from->count, sizeof(*list));

	for (size_t i = 0; i < from->count; i++) {
		const struct map_entry *entry = from->entries[i];

		list[names->raw ? *(const uint32_t *)entry->value : i] =
			entry->key;
	}
	return list;
}

void spellings_free(struct spellings *names)
{
	map_free(&names->written);
	map_free(&names->decoded);
}
