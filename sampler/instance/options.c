// SPDX-License-Identifier: MIT
#include "sampler/instance/options.h"

#include <errno.h>
#include <heaptally/pins.h>
#include <inttypes.h>
#include <string.h>

#include "lib/clock.h"
#include "purposes/counters.h"
#include "stats/census/image.h"
#include "stats/events.h"
#include "stats/mappings/sections.h"
#include "stats/pins/format.h"
#include "stats/profile/frames.h"
#include "stats/profile/sites.h"

static const struct htally_option_word off[] = { { "off", HTALLY_OFF },
						 { "", 0 } };

static const struct htally_option_word switches[] = {
	{ "0", HTALLY_SWITCH_OFF },
	{ "1", HTALLY_SWITCH_ON },
	{ "off", HTALLY_SWITCH_OFF },
	{ "on", HTALLY_SWITCH_ON },
	{ "", 0 },
};

static const struct htally_option_word rcu_modes[] = {
	{ "auto", HTALLY_RCU_AUTO },
	{ "host", HTALLY_RCU_HOST },
	{ "off", HTALLY_RCU_OFF },
	{ "", 0 },
};

static const struct htally_option_word log_formats[] = {
	{ "mpl", HTALLY_LOG_MPL },
	{ "mpl-record", HTALLY_LOG_MPL_RECORD },
	{ "text", HTALLY_LOG_TEXT },
	{ "", 0 },
};

static const struct htally_option_word distances[] = {
	{ "off", HTALLY_OFF },
	{ "all", HTALLY_SAMPLE_ALL },
	{ "on", HTALLY_SAMPLE_DEFAULT },
	{ "", 0 },
};

static const struct htally_option_word outline_distances[] = {
	{ "off", HTALLY_OFF },
	{ "all", HTALLY_SAMPLE_ALL },
	{ "on", 16 << 20 },
	{ "", 0 },
};

static const struct htally_option_word walk_methods[] = {
	{ "dwarf", HTALLY_UNWIND_DWARF },
	{ "fp", HTALLY_UNWIND_FP },
	{ "off", HTALLY_UNWIND_OFF },
	{ "", 0 },
};

static const struct htally_option_word occasions[] = {
	{ "off", HTALLY_OFF },
	{ "exit", HTALLY_CENSUS_EXIT },
	{ "every", HTALLY_CENSUS_EVERY },
	{ "", 0 },
};

static const struct htally_option_word pin_rates[] = {
	{ "off", HTALLY_OFF },
	{ "on", HTALLY_PINS_DEFAULT },
	{ "all", HTALLY_PINS_ALL },
	{ "auto", HTALLY_PINS_AUTO },
	{ "", 0 },
};

#define FIELD(name)                                                            \
	offsetof(struct htally_opts, name),                                    \
		sizeof(((struct htally_opts *)NULL)->name)

static const struct htally_option options[] = {
	{ "interval", FIELD(interval_ns), OPTION_TIME, NS_PER_S, INT64_MAX,
	  off },
	{ "block-usage-sample-interval", FIELD(interval_ns), OPTION_MPL_TIME,
	  NS_PER_S, INT64_MAX, off },
	{ "history", FIELD(history), OPTION_COUNT, 60, 1 << 20, NULL },
	{ "max-purposes", FIELD(max_purposes), OPTION_COUNT, 128, 65536, NULL },
	{ "max-spaces", FIELD(max_spaces), OPTION_COUNT, 16, 1024, NULL },
	{ "max-sources", FIELD(max_sources), OPTION_COUNT, 32, 4096, NULL },
	{ "max-gauges", FIELD(max_gauges), OPTION_COUNT, 32, 4096, NULL },
	{ "max-callbacks", FIELD(max_callbacks), OPTION_COUNT, 64, 4096, NULL },
	{ "max-cpus", FIELD(max_cpus), OPTION_COUNT, 0, HTALLY_CPUS_MAX, NULL },
	{ "rseq", FIELD(rseq), OPTION_WORD, HTALLY_SWITCH_ON, 0, switches },
	{ "rcu", FIELD(rcu), OPTION_WORD, HTALLY_RCU_AUTO, 0, rcu_modes },
	{ "log-file", FIELD(log_file), OPTION_STRING, 0, 0, off },
	{ "log-format", FIELD(log_format), OPTION_WORD, HTALLY_LOG_MPL, 0,
	  log_formats },
	{ "record", FIELD(record), OPTION_STRING, 0, 0, off },
	{ "name", FIELD(name), OPTION_STRING, 0, 0, NULL },
	{ "gc-page-size", FIELD(gc_page_bytes), OPTION_SIZE, 4096, 1 << 30,
	  NULL },
	{ "events", FIELD(events), OPTION_COUNT, 2048, HTALLY_EVENTS_MAX,
	  NULL },
	{ "timeline", FIELD(timeline), OPTION_COUNT, 36, 4096, NULL },
	{ "sample-bytes", FIELD(sample_bytes), OPTION_SIZE, HTALLY_OFF,
	  HTALLY_SAMPLE_MAX, distances },
	{ "outline-bytes", FIELD(outline_bytes), OPTION_SIZE, 16 << 20,
	  HTALLY_SAMPLE_MAX, outline_distances },
	{ "budget", FIELD(budget_ppm), OPTION_PERCENT, 10000, 1000000, off },
	{ "seed", FIELD(seed), OPTION_COUNT, 0, INT64_MAX, NULL },
	{ "stack-space", FIELD(stack_space), OPTION_SIZE, 6 << 20, 1 << 30,
	  NULL },
	{ "string-space", FIELD(string_space), OPTION_SIZE, 3 << 20, 1 << 30,
	  NULL },
	{ "stack-depth", FIELD(stack_depth), OPTION_COUNT, 4096,
	  HTALLY_DEPTH_MAX, NULL },
	{ "unwind", FIELD(unwind), OPTION_WORD, HTALLY_UNWIND_DWARF, 0,
	  walk_methods },
	{ "stack-probe", FIELD(stack_probe), OPTION_WORD, HTALLY_SWITCH_OFF, 0,
	  switches },
	{ "profile", FIELD(profile), OPTION_WORD, 0, 0, switches },
	{ "max-sites", FIELD(max_sites), OPTION_COUNT, 16384, HTALLY_SITES_MAX,
	  NULL },
	{ "max-live", FIELD(max_live), OPTION_COUNT, 0, 1 << 26, NULL },
	{ "exact", FIELD(exact), OPTION_WORD, HTALLY_SWITCH_ON, 0, switches },
	{ "census", FIELD(census), OPTION_COUNT, HTALLY_OFF, INT64_MAX,
	  occasions },
	{ "census-space", FIELD(census_space), OPTION_SIZE, 64 << 20,
	  HTALLY_CENSUS_SPACE_MAX, NULL },
	{ "first-interval", FIELD(first_interval_ns), OPTION_TIME, HTALLY_OFF,
	  INT64_MAX, off },
	{ "mapped-lags", FIELD(mapped_lags), OPTION_WORD, HTALLY_SWITCH_OFF, 0,
	  switches },
	{ "max-labels", FIELD(max_labels), OPTION_COUNT, 1024,
	  HTALLY_LABELS_MAX, NULL },
	{ "max-locals", FIELD(max_locals), OPTION_COUNT, 0, HTALLY_LOCALS_MAX,
	  off },
	{ "module-paths", FIELD(module_paths), OPTION_WORD, HTALLY_SWITCH_OFF,
	  0, switches },
	{ "record-grows", FIELD(record_grows), OPTION_WORD, HTALLY_SWITCH_OFF,
	  0, switches },
	{ "keep-free", FIELD(keep_free), OPTION_SIZE, HTALLY_OFF, INT64_MAX,
	  off },
	{ "record-group", FIELD(record_group), OPTION_COUNT, 0, INT64_MAX,
	  NULL },
	{ "keep-descriptors", FIELD(keep_descriptors), OPTION_WORD,
	  HTALLY_SWITCH_ON, 0, switches },
	{ "pins", FIELD(pins), OPTION_COUNT, HTALLY_OFF, 1 << 20, pin_rates },
	{ "pin-space", FIELD(pin_space), OPTION_SIZE, 4 << 20,
	  HTALLY_PIN_SPACE_MAX, NULL },
	{ "max-mappings", FIELD(max_mappings), OPTION_COUNT, HTALLY_OFF,
	  HTALLY_MAPPINGS_MAX, off },
};

/* A caller whose struct ended in padding would pass it as a later option. */
_Static_assert(offsetof(struct htally_opts, max_mappings) + sizeof(uint64_t) ==
		       sizeof(struct htally_opts),
	       "name the last field here, and leave no padding after it");

/* Anything smaller did not come from HTALLY_OPTS_INIT. */
#define OLDEST_SIZE (offsetof(struct htally_opts, log_file) + HTALLY_PATH_SIZE)

static uint64_t get(struct htally_opts *opts,
		    const struct htally_option *option)
{
	const void *field = htally_option_field(opts, option);

	return option->size == sizeof(uint32_t) ? *(const uint32_t *)field :
						  *(const uint64_t *)field;
}

__cold void htally_option_put(struct htally_opts *opts,
			      const struct htally_option *option,
			      uint64_t value)
{
	void *field = htally_option_field(opts, option);

	if (option->size == sizeof(uint32_t))
		*(uint32_t *)field = (uint32_t)value;
	else
		*(uint64_t *)field = value;
}

__cold int htally_opts_check_size(const struct htally_opts *given,
				  const struct htally_error *error)
{
	if (given && given->size >= OLDEST_SIZE)
		return 0;
	return htally_fail(error, -EINVAL,
			   "options must start as HTALLY_OPTS_INIT");
}

__cold int htally_option_refuse(const struct htally_option *option,
				uint64_t value,
				const struct htally_error *error)
{
	if (option->type == OPTION_WORD)
		return htally_fail(error, -EINVAL,
				   "%s: %" PRIu64 " is no choice", option->key,
				   value);
	if (value && option->type == OPTION_PERCENT)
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

static __cold int resolve(struct htally_opts *opts,
			  const struct htally_option *option,
			  const struct htally_error *error)
{
	uint64_t value;

	if (option->type == OPTION_STRING) {
		if (memchr(htally_option_field(opts, option), '\0',
			   option->size))
			return 0;
		return htally_fail(error, -EINVAL, "%s: is not terminated",
				   option->key);
	}
	value = get(opts, option);
	if (!value)
		htally_option_put(opts, option, option->fallback);
	if (value <= option->max)
		return 0;
	for (const struct htally_option_word *word = option->words;
	     word && *word->text; word++)
		if (word->value == value)
			return 0;
	return htally_option_refuse(option, value, error);
}

__cold int htally_opts_resolve(const struct htally_opts *given,
			       struct htally_opts *out,
			       const struct htally_error *error)
{
	int ret = given ? htally_opts_check_size(given, error) : 0;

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

__cold const struct htally_option *htally_option_find(const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (!strcmp(options[i].key, key))
			return &options[i];
	return NULL;
}
