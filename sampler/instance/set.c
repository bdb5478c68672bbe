// SPDX-License-Identifier: MIT
/* Settings from the sender's side: the host gets numbers, and parses nothing. */
#include <heaptally/control.h>
#include <stdio.h>
#include <string.h>

#include "export/read/request.h"

#define SPACES " \t\n\v\f\r"
#define ITEM_SIZE 128

static bool is(const char *key, size_t len, const char *word)
{
	return strlen(word) == len && !memcmp(key, word, len);
}

static int parse_item(const char *item, struct htally_opts *opts, bool *reset,
		      const struct htally_error *error)
{
	const size_t len = strcspn(item, "=" SPACES);

	if (is(item, len, "reset-peaks")) {
		*reset = true;
		if (!item[len + strspn(item + len, SPACES)])
			return 0;
		return htally_fail(error, -EINVAL,
				   "reset-peaks: takes no value");
	}
	if (len && !is(item, len, "interval") &&
	    !is(item, len, "block-usage-sample-interval") &&
	    !is(item, len, "sample-bytes") && !is(item, len, "outline-bytes"))
		return htally_fail(
			error, -EINVAL,
			"%.*s: not a setting of a running host; those are "
			"interval, sample-bytes, outline-bytes and reset-peaks",
			(int)len, item);
	return htally_opts_parse(opts, item, error->text, error->size) ?
		       -EINVAL :
		       0;
}

static int parse(const char *text, uint64_t *values,
		 const struct htally_error *error)
{
	struct htally_opts opts = HTALLY_OPTS_INIT;
	char item[ITEM_SIZE];
	bool reset = false;

	while (text && *(text += strspn(text, "," SPACES))) {
		const size_t len = strcspn(text, ",");
		int ret;

		if (len >= sizeof(item))
			return htally_fail(error, -EINVAL,
					   "\"%.40s...\" is too long", text);
		snprintf(item, sizeof(item), "%.*s", (int)len, text);
		ret = parse_item(item, &opts, &reset, error);
		if (ret)
			return ret;
		text += len;
	}
	values[HTALLY_SETTING_INTERVAL] = opts.interval_ns;
	values[HTALLY_SETTING_SAMPLE_BYTES] = opts.sample_bytes;
	values[HTALLY_SETTING_OUTLINE_BYTES] = opts.outline_bytes;
	values[HTALLY_SETTING_RESET_PEAKS] = reset;
	if (opts.interval_ns || opts.sample_bytes || opts.outline_bytes ||
	    reset)
		return 0;
	return htally_fail(error, -EINVAL, "nothing to set");
}

int htally_settings_check(const char *options, char *err, size_t err_size)
{
	const struct htally_error error = { err, err_size };
	uint64_t values[HTALLY_SETTINGS];

	return parse(options, values, &error);
}

int htally_recording_set(const char *path, const char *options,
			 uint64_t timeout_ns, char *err, size_t err_size)
{
	struct htally_request request = {
		.in.error = { err, err_size },
		.mailbox = HTALLY_MAILBOX_SETTINGS,
	};
	const struct htally_error *error = &request.in.error;
	int ret = parse(options, request.letter.values, error);

	if (ret)
		return ret;
	if (!path)
		return htally_fail(error, -EINVAL, "path is NULL");
	ret = htally_request_open(&request, path);
	if (ret)
		return ret;
	ret = htally_request_send(
		&request, timeout_ns,
		"the host is idle or stopped; it looks for requests only when "
		"it allocates or passes a safepoint. Nothing was changed");
	htally_request_close(&request);
	if (ret || !request.answer)
		return ret;
	return htally_fail(error, -EPROTO,
			   "the host refused, and changed nothing: %s",
			   request.answer == -ENOTSUP ?
				   "its heaptally is too old for a setting" :
				   "a value is out of its range");
}
