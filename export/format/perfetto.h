/* SPDX-License-Identifier: MIT */
/*
 * A Perfetto trace is a list of packets, each a track's description or an
 * event on a track. They need not be in the order of time: the reader sorts
 * them, and keeps the order of equals.
 */
#ifndef HTALLY_EXPORT_FORMAT_PERFETTO_H
#define HTALLY_EXPORT_FORMAT_PERFETTO_H

#include <heaptally/recording.h>

#include "export/format/protobuf.h"

struct htally_perfetto {
	struct htally_text *out;
	struct htally_pb pb;
	size_t marks[2];    /* of the open packet, and of its message */
	uint64_t tracks;    /* described so far; they are numbered from 1 */
	uint64_t process;   /* the track of the host that is being written */
	uint64_t offset_ns; /* when that host started */
};

enum htally_perfetto_type {
	HTALLY_PERFETTO_BEGIN = 1,
	HTALLY_PERFETTO_END,
	HTALLY_PERFETTO_INSTANT,
	HTALLY_PERFETTO_COUNTER,
};

/* Says which time since the Unix epoch the trace's 0 is. */
void htally_perfetto_clock(struct htally_perfetto *trace, uint64_t epoch_ns);
/* A name in parts, which are joined. */
#define HTALLY_PERFETTO_NAME(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The tracks that follow belong to this process. */
void htally_perfetto_process(struct htally_perfetto *trace, uint32_t pid,
			     const char *const *name);
/* Describes a track. It holds slices if @unit is NULL, and else a counter. */
uint64_t htally_perfetto_track(struct htally_perfetto *trace,
			       const char *const *name, const char *unit);
/* A counter is @units times @scale from @time_ns on. */
void htally_perfetto_count(struct htally_perfetto *trace, uint64_t track,
			   uint64_t time_ns, __int128 units, uint64_t scale);

/* An event is opened, given its arguments, and closed. @name may be NULL. */
void htally_perfetto_open(struct htally_perfetto *trace, uint64_t track,
			  uint64_t time_ns, enum htally_perfetto_type type,
			  const char *name);
void htally_perfetto_number(struct htally_perfetto *trace, const char *name,
			    uint64_t value);
void htally_perfetto_string(struct htally_perfetto *trace, const char *name,
			    const char *value);
void htally_perfetto_close(struct htally_perfetto *trace);

/* The tracks of a host that gives GC events; nothing for another. */
void htally_perfetto_gc(struct htally_perfetto *trace,
			const struct htally_recording *recording);
/* The track of a host whose limits fired; nothing for another. */
void htally_perfetto_limits(struct htally_perfetto *trace,
			    const struct htally_recording *recording);

#endif
