// SPDX-License-Identifier: MIT
/* Recordings: captured by a worker, or opened by the supervisor. */
#include "stress/torture/torture.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define REQUEST_NS (100 * MS)

static void check_history(const struct htally_recording *recording)
{
	const struct htally_snapshot *snap;
	uint64_t last = 0;

	for (size_t i = 0; (snap = htally_recording_history(recording, i));
	     i++) {
		const uint64_t number =
			htally_snapshot_stat(snap, HTALLY_STAT_SAMPLE);

		check_published(snap, "outside reader");
		check_snapshot(snap, NULL);
		expect(number > last, "the history is out of order");
		last = number;
	}
}

static void check_events(const struct htally_recording *recording,
			 const struct figures *floor)
{
	const struct htally_event *event;
	size_t count = 0;

	while ((event = htally_recording_event(recording, count))) {
		check_event(event);
		count++;
	}
	check_figure("events kept and missing",
		     count + htally_recording_events_missing(recording),
		     FIGURE_EVENTS, floor);
}

static void check_recording(const struct htally_recording *recording,
			    const struct figures *floor, bool settled)
{
	check_history(recording);
	check_snapshot(htally_recording_current(recording), floor);
	check_events(recording, floor);
	check_crossings(recording, settled);
	check_profile(recording, settled);
	check_pins(recording, settled);
	check_mappings(recording, settled);
	if (htally_recording_census(recording))
		check_census(htally_recording_census(recording));
}

/* From @path, or if that is NULL, from this process. */
static bool inspect(const char *path, bool settled)
{
	struct htally_recording *recording;
	struct figures floor;
	char err[200];
	int ret;

	truth_floor(&floor);
	if (path)
		ret = htally_recording_open(path, HTALLY_LOAD_ALL, &recording,
					    err, sizeof(err));
	else
		ret = htally_recording_capture(tally, HTALLY_LOAD_ALL,
					       &recording, err, sizeof(err));
	if (ret) {
		expect(ret == -EAGAIN && !settled, "outside reader: %s", err);
		return false;
	}
	check_recording(recording, &floor, settled);
	htally_recording_close(recording);
	return true;
}

void act_capture(void)
{
	if (inspect(NULL, false))
		did(DEED_CAPTURE);
}

void check_settled(void)
{
	expect(!memcmp(&this_round->begun, &this_round->done,
		       sizeof(this_round->done)),
	       "the oracle has not settled");
	if (inspect(NULL, true))
		did(DEED_SETTLED);
}

void outside_read(bool settled)
{
	if (inspect(this_round->path, settled))
		did(DEED_OUTSIDE_READ);
}

/* Short, so that many race with the sampler. */
void outside_read_history(void)
{
	struct htally_recording *recording;
	char err[200];
	const int ret =
		htally_recording_open(this_round->path, HTALLY_LOAD_HISTORY,
				      &recording, err, sizeof(err));

	if (ret) {
		expect(ret == -EAGAIN, "outside reader: %s", err);
		return;
	}
	check_history(recording);
	htally_recording_close(recording);
	did(DEED_OUTSIDE_READ);
}

static int request_census(char *err, size_t err_size)
{
	const uint64_t earlier = load_seq(&this_round->batches);
	const struct htally_census *census;
	struct htally_recording *recording;
	const int ret = htally_recording_request_census(
		this_round->path, REQUEST_NS, 0, &recording, err, err_size);

	if (ret)
		return ret;
	census = htally_recording_census(recording);
	expect(census && check_census(census) > earlier,
	       "a request was answered with an older census");
	htally_recording_close(recording);
	did(DEED_CENSUS_REQUEST);
	return 0;
}

/* Nobody else changes the distance, so it must read back. */
static int request_setting(char *err, size_t err_size)
{
	const uint64_t distance =
		this_round->sample_all ? HTALLY_SAMPLE_ALL : 256 + below(16384);
	struct htally_recording *recording;
	char options[100] = "reset-peaks,sample-bytes=all";
	int ret;

	if (!this_round->sample_all)
		snprintf(options, sizeof(options), "sample-bytes=%" PRIu64,
			 distance);
	ret = htally_recording_set(this_round->path, options, REQUEST_NS, err,
				   err_size);
	if (!ret)
		ret = htally_recording_open(this_round->path, 0, &recording,
					    err, err_size);
	if (ret)
		return ret;
	expect(stat_of(recording, HTALLY_STAT_SAMPLE_BYTES) == distance,
	       "a setting was answered, but not made");
	htally_recording_close(recording);
	did(DEED_SETTING);
	return 0;
}

void outside_request(void)
{
	char err[200];
	const int ret = WITH_CENSUS && one_in(2) ?
				request_census(err, sizeof(err)) :
				request_setting(err, sizeof(err));

	expect(!ret || ret == -ETIMEDOUT || ret == -EAGAIN, "request: %s", err);
}
