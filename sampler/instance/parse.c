// SPDX-License-Identifier: MIT
/* Option strings. */
#include <string.h>

#include "lib/text.h"
#include "lib/units.h"
#include "sampler/instance/options.h"

static int no_such_word(const struct htally_option *option, const char *value,
			const struct htally_error *error)
{
	struct htally_text list;
	char buf[128];

	htally_text_to_buffer(&list, buf, sizeof(buf));
	for (const struct htally_option_word *word = option->words;
	     word && *word->text; word++) {
		htally_text_str(&list, list.total ? ", " : "");
		htally_text_str(&list, word->text);
	}
	htally_text_finish(&list);
	return htally_fail(error, -EINVAL, "%s: \"%.40s\" is none of %s",
			   option->key, value, buf);
}

static const char *parse_number(enum htally_option_type type, const char *text,
				uint64_t *out)
{
	if (type == OPTION_COUNT)
		return htally_parse_count(text, out);
	if (type == OPTION_PERCENT)
		return htally_parse_percent(text, out);
	if (type == OPTION_SIZE)
		return htally_parse_size(text, out);
	return htally_parse_time(text, type == OPTION_MPL_TIME, out);
}

static int too_long(const struct htally_option *option,
		    const struct htally_error *error)
{
	return htally_fail(error, -ENAMETOOLONG,
			   "%s: the value is too long (over %zu bytes)",
			   option->key,
			   (option->type == OPTION_STRING ? option->size :
							    HTALLY_PATH_SIZE) -
				   1);
}

/* With @opts NULL, it only checks. */
static __cold int set(struct htally_opts *opts,
		      const struct htally_option *option, const char *value,
		      const struct htally_error *error)
{
	uint64_t number;
	const char *why;

	if (option->type == OPTION_STRING) {
		if (strlen(value) >= option->size)
			return too_long(option, error);
		if (option->words && !strcmp(value, option->words->text))
			value = "";
		if (opts)
			strncpy(htally_option_field(opts, option), value,
				option->size);
		return 0;
	}
	for (const struct htally_option_word *word = option->words;
	     word && *word->text; word++) {
		if (!strcmp(word->text, value)) {
			if (opts)
				htally_option_put(opts, option, word->value);
			return 0;
		}
	}
	if (option->type == OPTION_WORD)
		return no_such_word(option, value, error);
	why = parse_number(option->type, value, &number);
	if (why)
		return htally_fail(error,
				   why == htally_too_large ? -ERANGE : -EINVAL,
				   "%s: \"%.40s\" %s", option->key, value, why);
	if (!number || number > option->max)
		return htally_option_refuse(option, number, error);
	if (opts)
		htally_option_put(opts, option, number);
	return 0;
}

static bool is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Copies up to a comma or @stop, trimmed. False if it was cut to fit. */
static __cold bool read_part(const char **text, char stop, char *buf,
			     size_t size)
{
	const char *c = *text;
	size_t len = 0, kept = 0;

	while (is_space(*c))
		c++;
	for (; *c && *c != ',' && *c != stop; c++) {
		c += c[0] == '\\' && c[1] == ',';
		if (len < size)
			buf[len] = *c;
		len++;
		if (!is_space(*c))
			kept = len;
	}
	buf[MIN_OF(kept, size - 1)] = '\0';
	*text = c;
	return kept < size;
}

static __cold int parse_item(struct htally_opts *opts, size_t size,
			     const char **text,
			     const struct htally_error *error)
{
	char value[HTALLY_PATH_SIZE] = "";
	const struct htally_option *option;
	char key[48];

	read_part(text, '=', key, sizeof(key));
	if (!*key && **text != '=')
		return 0;
	if (!*key)
		return htally_fail(error, -EINVAL, "no key before \"%.40s\"",
				   *text);
	option = htally_option_find(key);
	if (!option || option->offset + option->size > size)
		return htally_fail(error, -EINVAL, "%s: unknown option", key);
	if (**text == '=') {
		++*text;
		if (!read_part(text, ',', value, sizeof(value)))
			return too_long(option, error);
	}
	if (!*value)
		return htally_fail(error, -EINVAL, "%s: needs a value", key);
	return set(opts, option, value, error);
}

static __cold int parse_items(struct htally_opts *opts, size_t size,
			      const char *text,
			      const struct htally_error *error)
{
	int ret = 0;

	while (!ret && text && *text) {
		ret = parse_item(opts, size, &text, error);
		text += *text == ',';
	}
	return ret;
}

/* A dry run first, since a draft of the struct would not fit a small stack. */
__cold int htally_opts_parse(struct htally_opts *opts, const char *text,
			     char *err, size_t err_size)
{
	const struct htally_error error = { err, err_size };
	int ret = htally_opts_check_size(opts, &error);

	if (!ret)
		ret = parse_items(NULL, opts->size, text, &error);
	return ret ? ret : parse_items(opts, opts->size, text, &error);
}
