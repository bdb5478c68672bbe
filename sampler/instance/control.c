// SPDX-License-Identifier: MIT
#include "sampler/instance/control.h"

#include <heaptally/alloc.h>

#include "sampler/instance/instance.h"

static bool within(uint64_t value, uint64_t max)
{
	return value <= max || value == HTALLY_OFF;
}

static int check(const uint64_t *values)
{
	for (size_t i = HTALLY_SETTINGS; i < HTALLY_LETTER_VALUES; i++)
		if (values[i])
			return -ENOTSUP;
	if (!within(values[HTALLY_SETTING_INTERVAL], INT64_MAX) ||
	    !within(values[HTALLY_SETTING_SAMPLE_BYTES], HTALLY_SAMPLE_MAX) ||
	    !within(values[HTALLY_SETTING_OUTLINE_BYTES], HTALLY_SAMPLE_MAX) ||
	    values[HTALLY_SETTING_RESET_PEAKS] > 1)
		return -ERANGE;
	return 0;
}

static void apply(struct htally *tally, const uint64_t *values)
{
	if (values[HTALLY_SETTING_INTERVAL])
		htally_set_interval(tally, values[HTALLY_SETTING_INTERVAL]);
	if (values[HTALLY_SETTING_SAMPLE_BYTES])
		htally_set_sample_bytes(tally, HTALLY_STREAM_ALL,
					values[HTALLY_SETTING_SAMPLE_BYTES]);
	if (values[HTALLY_SETTING_OUTLINE_BYTES])
		htally_set_sample_bytes(tally, HTALLY_STREAM_OUTLINE,
					values[HTALLY_SETTING_OUTLINE_BYTES]);
	if (values[HTALLY_SETTING_RESET_PEAKS])
		htally_reset_peaks(tally);
}

__cold void htally_control_serve(struct htally *tally)
{
	struct htally_letter letter;
	int ret;

	if (!htally_mailbox_take(&tally->settings, &letter))
		return;
	ret = check(letter.values);
	if (!ret)
		apply(tally, letter.values);
	htally_mailbox_answer(&tally->settings, letter.ticket, ret);
}
