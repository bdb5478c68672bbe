/* SPDX-License-Identifier: MIT */
/* What the exports of a whole recording share: its order, and its names. */
#ifndef HTALLY_EXPORT_READ_REPLAY_H
#define HTALLY_EXPORT_READ_REPLAY_H

#include <heaptally/recording.h>

/* Set @recording, and zero the rest. */
struct htally_replay {
	const struct htally_recording *recording;
	size_t snapshots; /* given so far */
	size_t events;
	bool done;
	/* After each step, one of these is set. */
	const struct htally_snapshot *snap;
	const struct htally_event *event;
};

/* Steps through history and events by time, and ends with the current values. */
bool htally_replay_next(struct htally_replay *replay);

/* Tells hosts with one process id apart, be it reused or in two containers. */
#define HTALLY_RUN_SIZE 9
void htally_host_run(const struct htally_host *host, char run[HTALLY_RUN_SIZE]);

/* "live", "exited" or "died". */
const char *htally_host_state_name(const struct htally_host *host);

#endif
