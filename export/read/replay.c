// SPDX-License-Identifier: MIT
#include "export/read/replay.h"

#include <inttypes.h>
#include <stdio.h>

#include "lib/hash.h"

bool htally_replay_next(struct htally_replay *replay)
{
	const struct htally_snapshot *snap =
		htally_recording_history(replay->recording, replay->snapshots);
	const struct htally_event *event =
		htally_recording_event(replay->recording, replay->events);

	replay->snap = NULL;
	replay->event = NULL;
	if (replay->done)
		return false;
	if (event &&
	    (!snap || event->time_ns <= htally_snapshot_stat(
						snap, HTALLY_STAT_TIME_NS))) {
		replay->event = event;
		replay->events++;
	} else if (snap) {
		replay->snap = snap;
		replay->snapshots++;
	} else {
		replay->snap = htally_recording_current(replay->recording);
		replay->done = true;
	}
	return true;
}

void htally_host_run(const struct htally_host *host, char run[HTALLY_RUN_SIZE])
{
	const uint64_t hash =
		htally_mix(htally_mix(host->started_ns) + host->instance);

	snprintf(run, HTALLY_RUN_SIZE, "%08" PRIx32, (uint32_t)hash);
}

const char *htally_host_state_name(const struct htally_host *host)
{
	if (host->state == HTALLY_HOST_LIVE)
		return "live";
	return host->state == HTALLY_HOST_EXITED ? "exited" : "died";
}
