// SPDX-License-Identifier: MIT
#include "sampler/instance/options.h"

#include <errno.h>
#include <heaptally/alloc.h>
#include <inttypes.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/text.h"
#include "lib/units.h"
#include "purposes/cpu.h"
#include "stats/census/image.h"
#include "stats/events.h"
#include "stats/profile/frames.h"
#include "stats/profile/sites.h"

enum type {
	COUNT,
	SIZE,
	PERCENT,
	TIME,
	MPL_TIME,
	WORD,
	STRING
};

struct word {
	const char *text;
	uint64_t value;
};

struct option {
	const char *key;
	size_t offset;
	size_t size;
	enum type type;
	uint64_t fallback;
	uint64_t max;		  /* numbers run from 1 to this */
	const struct word *words; /* values that have a name */
};

static const struct word off[] = { { "off", HTALLY_OFF }, { NULL, 0 } };

static const struct word switches[] = {
	{ "0", HTALLY_SWITCH_OFF },
	{ "1", HTALLY_SWITCH_ON },
	{ "off", HTALLY_SWITCH_OFF },
	{ "on", HTALLY_SWITCH_ON },
	{ NULL, 0 },
};

static const struct word rcu_modes[] = {
	{ "auto", HTALLY_RCU_AUTO },
	{ "host", HTALLY_RCU_HOST },
	{ "off", HTALLY_RCU_OFF },
	{ NULL, 0 },
};

static const struct word log_formats[] = {
	{ "mpl", HTALLY_LOG_MPL },
	{ "text", HTALLY_LOG_TEXT },
	{ NULL, 0 },
};

static const struct word distances[] = {
	{ "off", HTALLY_OFF },
	{ "all", HTALLY_SAMPLE_ALL },
	{ "on", HTALLY_SAMPLE_DEFAULT },
	{ NULL, 0 },
};

static const struct word outline_distances[] = {
	{ "off", HTALLY_OFF },
	{ "all", HTALLY_SAMPLE_ALL },
	{ "on", 16 << 20 },
	{ NULL, 0 },
};

static const struct word unwinders[] = {
	{ "dwarf", HTALLY_UNWIND_DWARF },
	{ "fp", HTALLY_UNWIND_FP },
	{ "off", HTALLY_UNWIND_OFF },
	{ NULL, 0 },
};

static const struct word censuses[] = {
	{ "off", HTALLY_OFF },
	{ "exit", HTALLY_CENSUS_EXIT },
	{ "every", HTALLY_CENSUS_EVERY },
	{ NULL, 0 },
};

#define FIELD(name)                                                            \
	offsetof(struct htally_opts, name),                                    \
		sizeof(((struct htally_opts *)NULL)->name)

static const struct option options[] = {
	{ "interval", FIELD(interval_ns), TIME, NS_PER_S, INT64_MAX, off },
	{ "block-usage-sample-interval", FIELD(interval_ns), MPL_TIME, NS_PER_S,
	  INT64_MAX, off },
	{ "history", FIELD(history), COUNT, 60, 1 << 20, NULL },
	{ "max-purposes", FIELD(max_purposes), COUNT, 128, 65536, NULL },
	{ "max-spaces", FIELD(max_spaces), COUNT, 16, 1024, NULL },
	{ "max-sources", FIELD(max_sources), COUNT, 32, 4096, NULL },
	{ "max-gauges", FIELD(max_gauges), COUNT, 32, 4096, NULL },
	{ "max-callbacks", FIELD(max_callbacks), COUNT, 64, 4096, NULL },
	{ "max-cpus", FIELD(max_cpus), COUNT, 0, HTALLY_CPUS_MAX, NULL },
	{ "rseq", FIELD(rseq), WORD, HTALLY_SWITCH_ON, 0, switches },
	{ "rcu", FIELD(rcu), WORD, HTALLY_RCU_AUTO, 0, rcu_modes },
	{ "log-file", FIELD(log_file), STRING, 0, 0, off },
	{ "log-format", FIELD(log_format), WORD, HTALLY_LOG_MPL, 0,
	  log_formats },
	{ "record", FIELD(record), STRING, 0, 0, off },
	{ "name", FIELD(name), STRING, 0, 0, NULL },
	{ "gc-page-size", FIELD(gc_page_bytes), SIZE, 4096, 1 << 30, NULL },
	{ "events", FIELD(events), COUNT, 2048, HTALLY_EVENTS_MAX, NULL },
	{ "timeline", FIELD(timeline), COUNT, 36, 4096, NULL },
	{ "sample-bytes", FIELD(sample_bytes), SIZE, HTALLY_OFF,
	  HTALLY_SAMPLE_MAX, distances },
	{ "outline-bytes", FIELD(outline_bytes), SIZE, 16 << 20,
	  HTALLY_SAMPLE_MAX, outline_distances },
	{ "budget", FIELD(budget_ppm), PERCENT, 10000, 1000000, off },
	{ "seed", FIELD(seed), COUNT, 0, INT64_MAX, NULL },
	{ "stack-space", FIELD(stack_space), SIZE, 6 << 20, 1 << 30, NULL },
	{ "string-space", FIELD(string_space), SIZE, 3 << 20, 1 << 30, NULL },
	{ "stack-depth", FIELD(stack_depth), COUNT, 4096, HTALLY_DEPTH_MAX,
	  NULL },
	{ "unwind", FIELD(unwind), WORD, HTALLY_UNWIND_DWARF, 0, unwinders },
	{ "stack-probe", FIELD(stack_probe), WORD, HTALLY_SWITCH_OFF, 0,
	  switches },
	{ "profile", FIELD(profile), WORD, 0, 0, switches },
	{ "max-sites", FIELD(max_sites), COUNT, 16384, HTALLY_SITES_MAX, NULL },
	{ "max-live", FIELD(max_live), COUNT, 0, 1 << 26, NULL },
	{ "exact", FIELD(exact), WORD, HTALLY_SWITCH_ON, 0, switches },
	{ "census", FIELD(census), COUNT, HTALLY_OFF, INT64_MAX, censuses },
	{ "census-space", FIELD(census_space), SIZE, 64 << 20,
	  HTALLY_CENSUS_SPACE_MAX, NULL },
};

/* A caller whose struct ended in padding would pass it as a later option. */
_Static_assert(offsetof(struct htally_opts, census_space) + sizeof(uint64_t) ==
		       sizeof(struct htally_opts),
	       "name the last field here, and leave no padding after it");

/* Anything smaller did not come from HTALLY_OPTS_INIT. */
#define OLDEST_SIZE (offsetof(struct htally_opts, log_file) + HTALLY_PATH_SIZE)

static char *field_of(struct htally_opts *opts, const struct option *option)
{
	return (char *)opts + option->offset;
}

static uint64_t get(struct htally_opts *opts, const struct option *option)
{
	const void *field = field_of(opts, option);

	return option->size == sizeof(uint32_t) ? *(const uint32_t *)field :
						  *(const uint64_t *)field;
}

static void put(struct htally_opts *opts, const struct option *option,
		uint64_t value)
{
	void *field = field_of(opts, option);

	if (option->size == sizeof(uint32_t))
		*(uint32_t *)field = (uint32_t)value;
	else
		*(uint64_t *)field = value;
}

static int check_size(const struct htally_opts *given,
		      const struct htally_error *error)
{
	if (given && given->size >= OLDEST_SIZE)
		return 0;
	return htally_fail(error, -EINVAL,
			   "options must start as HTALLY_OPTS_INIT");
}

static int out_of_range(const struct option *option, uint64_t value,
			const struct htally_error *error)
{
	if (option->type == WORD)
		return htally_fail(error, -EINVAL,
				   "%s: %" PRIu64 " is no choice", option->key,
				   value);
	if (value && option->type == PERCENT)
		return htally_fail(error, -ERANGE, "%s: is over 100%%",
				   option->key);
	if (!value && option->words)
		return htally_fail(error, -ERANGE,
				   "%s: must be more than zero; or write %s",
				   option->key, option->words->text);
	return htally_fail(error, -ERANGE,
			   "%s: %" PRIu64 " is out of range (1 to %" PRIu64 ")",
			   option->key, value, option->max);
}

static int resolve(struct htally_opts *opts, const struct option *option,
		   const struct htally_error *error)
{
	uint64_t value;

	if (option->type == STRING) {
		if (memchr(field_of(opts, option), '\0', option->size))
			return 0;
		return htally_fail(error, -EINVAL, "%s: is not terminated",
				   option->key);
	}
	value = get(opts, option);
	if (!value)
		put(opts, option, option->fallback);
	if (value <= option->max)
		return 0;
	for (const struct word *word = option->words; word && word->text;
	     word++)
		if (word->value == value)
			return 0;
	return out_of_range(option, value, error);
}

int htally_opts_resolve(const struct htally_opts *given,
			struct htally_opts *out,
			const struct htally_error *error)
{
	int ret = given ? check_size(given, error) : 0;

	memset(out, 0, sizeof(*out));
	out->size = sizeof(*out);
	if (given && !ret)
		memcpy(out, given, MIN_OF(given->size, sizeof(*out)));
	for (size_t i = sizeof(*out); !ret && given && i < given->size; i++)
		if (((const char *)given)[i])
			ret = htally_fail(error, -E2BIG,
					  "an option needs a newer heaptally");
	for (size_t i = 0; !ret && i < ARRAY_SIZE(options); i++)
		ret = resolve(out, &options[i], error);
	return ret;
}

static int no_such_word(const struct option *option, const char *value,
			const struct htally_error *error)
{
	struct htally_text list;
	char buf[128];

	htally_text_to_buffer(&list, buf, sizeof(buf));
	for (const struct word *word = option->words; word->text; word++) {
		htally_text_str(&list, list.total ? ", " : "");
		htally_text_str(&list, word->text);
	}
	htally_text_finish(&list);
	return htally_fail(error, -EINVAL, "%s: \"%.40s\" is none of %s",
			   option->key, value, buf);
}

static const char *parse_number(enum type type, const char *text, uint64_t *out)
{
	if (type == COUNT)
		return htally_parse_count(text, out);
	if (type == PERCENT)
		return htally_parse_percent(text, out);
	if (type == SIZE)
		return htally_parse_size(text, out);
	return htally_parse_time(text, type == MPL_TIME, out);
}

static int too_long(const struct option *option,
		    const struct htally_error *error)
{
	return htally_fail(
		error, -ENAMETOOLONG,
		"%s: the value is too long (over %zu bytes)", option->key,
		(option->type == STRING ? option->size : HTALLY_PATH_SIZE) - 1);
}

/* With @opts NULL, it only checks. */
static int set(struct htally_opts *opts, const struct option *option,
	       const char *value, const struct htally_error *error)
{
	uint64_t number;
	const char *why;

	if (option->type == STRING) {
		if (strlen(value) >= option->size)
			return too_long(option, error);
		if (option->words && !strcmp(value, option->words->text))
			value = "";
		if (opts)
			strncpy(field_of(opts, option), value, option->size);
		return 0;
	}
	for (const struct word *word = option->words; word && word->text;
	     word++) {
		if (!strcmp(word->text, value)) {
			if (opts)
				put(opts, option, word->value);
			return 0;
		}
	}
	if (option->type == WORD)
		return no_such_word(option, value, error);
	why = parse_number(option->type, value, &number);
	if (why)
		return htally_fail(error,
				   why == htally_too_large ? -ERANGE : -EINVAL,
				   "%s: \"%.40s\" %s", option->key, value, why);
	if (!number || number > option->max)
		return out_of_range(option, number, error);
	if (opts)
		put(opts, option, number);
	return 0;
}

static bool is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Copies up to a comma or @stop, trimmed. False if it was cut to fit. */
static bool read_part(const char **text, char stop, char *buf, size_t size)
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

static const struct option *find(const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (!strcmp(options[i].key, key))
			return &options[i];
	return NULL;
}

static int parse_item(struct htally_opts *opts, size_t size, const char **text,
		      const struct htally_error *error)
{
	char value[HTALLY_PATH_SIZE] = "";
	const struct option *option;
	char key[48];

	read_part(text, '=', key, sizeof(key));
	if (!*key && **text != '=')
		return 0;
	if (!*key)
		return htally_fail(error, -EINVAL, "no key before \"%.40s\"",
				   *text);
	option = find(key);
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

static int parse_items(struct htally_opts *opts, size_t size, const char *text,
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
int htally_opts_parse(struct htally_opts *opts, const char *text, char *err,
		      size_t err_size)
{
	const struct htally_error error = { err, err_size };
	int ret = check_size(opts, &error);

	if (!ret)
		ret = parse_items(NULL, opts->size, text, &error);
	return ret ? ret : parse_items(opts, opts->size, text, &error);
}
