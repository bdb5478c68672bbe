// SPDX-License-Identifier: MIT
/* Option strings, and the struct that they fill. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "tests/lib/fixture.h"
#include "tests/lib/rng.h"

static char err[512];

static int parse(struct htally_opts *opts, const char *text)
{
	err[0] = '\0';
	return htally_opts_parse(opts, text, err, sizeof(err));
}

static uint64_t interval_of(const char *text)
{
	struct htally_opts opts = HTALLY_OPTS_INIT;

	if (parse(&opts, text))
		tap_diag("%s", err);
	return opts.interval_ns;
}

static void off_is_no_file(void)
{
	struct htally_opts opts = HTALLY_OPTS_INIT;

	tap_ok(!parse(&opts,
		      "record=auto,log-file=a,record=off,log-file=off,name=off") &&
		       !*opts.record && !*opts.log_file &&
		       !strcmp(opts.name, "off"),
	       "off takes back a recording or a log, and names no file");
}

static void times(void)
{
	static const struct {
		const char *text;
		uint64_t ns;
	} cases[] = {
		{ "interval=2h", 7200 * SEC },
		{ "interval=5min", 300 * SEC },
		{ "interval=1s", SEC },
		{ "interval=0.1s", 100 * MSEC },
		{ "interval=1.000000001s", SEC + 1 },
		{ "interval=250ms", 250 * MSEC },
		{ "interval=7us", 7000 },
		{ "interval=7u", 7000 },
		{ "interval=15ns", 15 },
		{ "interval=15n", 15 },
		{ "interval=010s", 10 * SEC },
		{ "interval=9007199254740993ns", 9007199254740993 },
		{ "interval=off", HTALLY_OFF },
		{ "block-usage-sample-interval=5m", 5 * MSEC },
		{ "block-usage-sample-interval=2s", 2 * SEC },
		{ "interval=1s,interval=2s", 2 * SEC },
		{ " ,, interval = 3s , ,", 3 * SEC },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		tap_eq(interval_of(cases[i].text), cases[i].ns, "%s",
		       cases[i].text);
}

static void random_times_are_exact(void)
{
	struct rng rng = rng_new(0);
	int wrong = 0;

	for (int i = 0; i < 5000 && !wrong; i++) {
		const uint64_t ns =
			1 + (rng_next(&rng) >> (2 + rng_below(&rng, 60)));
		char text[64];

		snprintf(text, sizeof(text),
			 "interval=%" PRIu64 ".%09" PRIu64 "s", ns / SEC,
			 ns % SEC);
		wrong += interval_of(text) != ns;
	}
	tap_eq(wrong, 0, "random times are read to the nanosecond");
}

static void every_key(void)
{
	struct htally_opts opts = HTALLY_OPTS_INIT;
	char text[] = "history=2,max-purposes=3,max-spaces=4,max-sources=5,"
		      "max-gauges=6,max-callbacks=7,max-cpus=8,rseq=0,rcu=off,"
		      "log-format=text,log-file=a b\\,c=d\\e";

	tap_eq(parse(&opts, text), 0, "every key is known");
	memset(text, 'x', sizeof(text) - 1);
	tap_ok(opts.history == 2 && opts.max_purposes == 3 &&
		       opts.max_spaces == 4 && opts.max_sources == 5 &&
		       opts.max_gauges == 6 && opts.max_callbacks == 7 &&
		       opts.max_cpus == 8 && opts.rseq == HTALLY_SWITCH_OFF &&
		       opts.rcu == HTALLY_RCU_OFF &&
		       opts.log_format == HTALLY_LOG_TEXT,
	       "and sets its own field");
	tap_str(opts.log_file, "a b,c=d\\e", "a path is copied, with commas");
	tap_ok(!parse(&opts, NULL) && !parse(&opts, "") && opts.history == 2,
	       "no text changes nothing");
}

/* The good pair in front shows whether a failure leaves anything behind. */
static void refused(const char *pair, const char *cause)
{
	static const struct htally_opts fresh = HTALLY_OPTS_INIT;
	struct htally_opts opts = HTALLY_OPTS_INIT;
	char text[2 * HTALLY_PATH_SIZE], key[32];
	int error;

	snprintf(text, sizeof(text), "max-gauges=9,%s", pair);
	snprintf(key, sizeof(key), "%.*s", (int)strcspn(pair, "="), pair);
	error = parse(&opts, text);
	tap_ok(error < 0 && strstr(err, key) && strstr(err, cause) &&
		       opts.max_gauges == fresh.max_gauges &&
		       opts.interval_ns == fresh.interval_ns &&
		       !opts.log_file[0],
	       "%.40s is refused: %.120s", pair, err);
}

static void bad_pairs(void)
{
	static const char *const cases[][2] = {
		{ "interval=0s", "" },
		{ "interval=infs", "" },
		{ "interval=nans", "" },
		{ "interval=-1s", "" },
		{ "interval=5", "unit" },
		{ "interval=5m", "ms" },
		{ "interval=5m", "min" },
		{ "interval=1e30s", "" },
		{ "interval=0.1ns", "" },
		{ "interval=18446744073709551615ns", "" },
		{ "interval=18446744073709551617ns", "" },
		{ "interval=5124096h", "" },
		{ "interval=1sx", "" },
		{ "interval=1.2.3s", "" },
		{ "interval=.s", "" },
		{ "interval=s", "" },
		{ "interval=", "" },
		{ "interval", "" },
		{ "intervall=1s", "unknown" },
		{ "history=0", "" },
		{ "history=-1", "" },
		{ "history=1.5", "" },
		{ "history=4 4", "" },
		{ "history=4294967297", "" },
		{ "max-purposes=0", "" },
		{ "max-purposes=18446744073709551617", "" },
		{ "max-cpus=many", "" },
		{ "rseq=2", "" },
		{ "rcu=bp", "auto" },
		{ "log-format=xml", "mpl" },
		{ "=1", "" },
	};
	char path[HTALLY_PATH_SIZE + 16] = "log-file=";

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		refused(cases[i][0], cases[i][1]);
	memset(path + strlen(path), 'p', HTALLY_PATH_SIZE);
	refused(path, "long");
}

static void small_message_buffers(void)
{
	struct htally_opts opts = HTALLY_OPTS_INIT;
	char small[8] = "???????";

	tap_eq(htally_opts_parse(&opts, "interval=5", NULL, 0), -EINVAL,
	       "the message is optional");
	htally_opts_parse(&opts, "interval=5", small, 4);
	tap_ok(strlen(small) == 3 && !strcmp(small + 4, "???"),
	       "and is cut to its buffer");
}

static int try_new(const struct htally_opts *opts)
{
	struct htally *tally;
	const int error = htally_new_explain(opts, &tally, err, sizeof(err));

	if (!error)
		htally_destroy(tally);
	return error;
}

static void structs(void)
{
	struct {
		struct htally_opts opts;
		uint64_t newer;
	} big = { HTALLY_OPTS_INIT, 0 };
	struct htally_opts opts = HTALLY_OPTS_INIT;

	tap_eq(try_new(NULL), 0, "no options mean the defaults");
	htally_destroy(NULL);
	big.opts.size = sizeof(big);
	tap_eq(try_new(&big.opts), 0, "a newer caller's unset option is fine");
	big.newer = 1;
	tap_eq(try_new(&big.opts), -E2BIG, "but not one that is set");

	opts.max_purposes = UINT32_MAX;
	tap_eq(try_new(&opts), -ERANGE, "a field out of range is refused");
	tap_ok(strstr(err, "purposes"), "by name: %s", err);
	opts.max_purposes = 0;
	opts.rcu = 99;
	tap_ok(try_new(&opts) < 0, "so is an unknown choice");
	opts.rcu = 0;
	memset(opts.log_file, 'p', sizeof(opts.log_file));
	tap_ok(try_new(&opts) < 0, "and a path with no end");
	memset(&opts, 0, sizeof(opts));
	tap_eq(try_new(&opts), -EINVAL, "and a struct with no size");
}

int main(void)
{
	times();
	off_is_no_file();
	random_times_are_exact();
	every_key();
	bad_pairs();
	small_message_buffers();
	structs();
	return tap_done();
}
