// SPDX-License-Identifier: MIT
/* Perfetto's packets. The numbers are those of its protos/perfetto/trace/. */
#include <string.h>

#include "export/format/perfetto.h"

enum {
	TRACE_PACKET = 1,

	PACKET_CLOCK_SNAPSHOT = 6,
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE_ID = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_TRACK_DESCRIPTOR = 60,

	CLOCKS_CLOCK = 1,
	CLOCK_FIELD_ID = 1,
	CLOCK_FIELD_TIMESTAMP = 2,
	BUILTIN_CLOCK_REALTIME = 1,
	BUILTIN_CLOCK_BOOTTIME = 6, /* a packet's, unless it names another */

	TRACK_UUID = 1,
	TRACK_NAME = 2,
	TRACK_PROCESS = 3,
	TRACK_PARENT_UUID = 5,
	TRACK_COUNTER = 8,

	PROCESS_PID = 1,
	PROCESS_NAME = 6,

	COUNTER_UNIT = 3,
	COUNTER_UNIT_NAME = 6,

	EVENT_ANNOTATION = 4,
	EVENT_TYPE = 9,
	EVENT_TRACK_UUID = 11,
	EVENT_NAME = 23,
	EVENT_COUNTER_VALUE = 30,
	EVENT_DOUBLE_COUNTER_VALUE = 44,

	ANNOTATION_UINT = 3,
	ANNOTATION_STRING = 6,
	ANNOTATION_NAME = 10,
};

static void open_packet(struct htally_perfetto *trace)
{
	trace->marks[0] = htally_pb_begin(&trace->pb, TRACE_PACKET);
	htally_pb_uint(&trace->pb, PACKET_SEQUENCE_ID, 1);
}

static void open_message(struct htally_perfetto *trace, uint32_t field)
{
	trace->marks[1] = htally_pb_begin(&trace->pb, field);
}

void htally_perfetto_close(struct htally_perfetto *trace)
{
	htally_pb_end(&trace->pb, trace->marks[1]);
	htally_pb_end(&trace->pb, trace->marks[0]);
	htally_pb_flush(&trace->pb, trace->out);
}

static void put_clock(struct htally_pb *pb, uint32_t id, uint64_t ns)
{
	const size_t mark = htally_pb_begin(pb, CLOCKS_CLOCK);

	htally_pb_uint(pb, CLOCK_FIELD_ID, id);
	htally_pb_uint(pb, CLOCK_FIELD_TIMESTAMP, ns);
	htally_pb_end(pb, mark);
}

void htally_perfetto_clock(struct htally_perfetto *trace, uint64_t epoch_ns)
{
	open_packet(trace);
	open_message(trace, PACKET_CLOCK_SNAPSHOT);
	put_clock(&trace->pb, BUILTIN_CLOCK_BOOTTIME, 0);
	put_clock(&trace->pb, BUILTIN_CLOCK_REALTIME, epoch_ns);
	htally_perfetto_close(trace);
}

static uint64_t open_track(struct htally_perfetto *trace)
{
	open_packet(trace);
	open_message(trace, PACKET_TRACK_DESCRIPTOR);
	htally_pb_uint(&trace->pb, TRACK_UUID, ++trace->tracks);
	return trace->tracks;
}

static void put_name(struct htally_pb *pb, uint32_t field,
		     const char *const *name)
{
	const size_t mark = htally_pb_begin(pb, field);

	for (; *name; name++)
		htally_pb_text(pb, *name);
	htally_pb_end(pb, mark);
}

void htally_perfetto_process(struct htally_perfetto *trace, uint32_t pid,
			     const char *const *name)
{
	size_t mark;

	trace->process = open_track(trace);
	mark = htally_pb_begin(&trace->pb, TRACK_PROCESS);
	htally_pb_int(&trace->pb, PROCESS_PID, pid);
	put_name(&trace->pb, PROCESS_NAME, name);
	htally_pb_end(&trace->pb, mark);
	htally_perfetto_close(trace);
}

static void put_counter(struct htally_pb *pb, const char *unit)
{
	/* CounterDescriptor.Unit, in order. Any other goes by its name. */
	static const char *const known[] = { "", "ns", "count", "bytes" };
	const size_t mark = htally_pb_begin(pb, TRACK_COUNTER);
	size_t i = 0;

	while (i < ARRAY_SIZE(known) && strcmp(unit, known[i]) != 0)
		i++;
	if (i < ARRAY_SIZE(known))
		htally_pb_uint(pb, COUNTER_UNIT, i);
	else
		htally_pb_string(pb, COUNTER_UNIT_NAME, unit);
	htally_pb_end(pb, mark);
}

uint64_t htally_perfetto_track(struct htally_perfetto *trace,
			       const char *const *name, const char *unit)
{
	const uint64_t track = open_track(trace);

	put_name(&trace->pb, TRACK_NAME, name);
	htally_pb_uint(&trace->pb, TRACK_PARENT_UUID, trace->process);
	if (unit)
		put_counter(&trace->pb, unit);
	htally_perfetto_close(trace);
	return track;
}

void htally_perfetto_open(struct htally_perfetto *trace, uint64_t track,
			  uint64_t time_ns, enum htally_perfetto_type type,
			  const char *name)
{
	const __int128 time = (__int128)trace->offset_ns + time_ns;

	open_packet(trace);
	htally_pb_uint(&trace->pb, PACKET_TIMESTAMP,
		       (uint64_t)MIN_OF(time, INT64_MAX));
	open_message(trace, PACKET_TRACK_EVENT);
	htally_pb_uint(&trace->pb, EVENT_TYPE, type);
	htally_pb_uint(&trace->pb, EVENT_TRACK_UUID, track);
	if (name)
		htally_pb_string(&trace->pb, EVENT_NAME, name);
}

void htally_perfetto_count(struct htally_perfetto *trace, uint64_t track,
			   uint64_t time_ns, __int128 units, uint64_t scale)
{
	int64_t value;

	htally_perfetto_open(trace, track, time_ns, HTALLY_PERFETTO_COUNTER,
			     NULL);
	if (units > INT64_MAX || units < INT64_MIN ||
	    __builtin_mul_overflow((int64_t)units, scale, &value))
		htally_pb_double(&trace->pb, EVENT_DOUBLE_COUNTER_VALUE,
				 (double)units * (double)scale);
	else
		htally_pb_int(&trace->pb, EVENT_COUNTER_VALUE, value);
	htally_perfetto_close(trace);
}

void htally_perfetto_number(struct htally_perfetto *trace, const char *name,
			    uint64_t value)
{
	const size_t mark = htally_pb_begin(&trace->pb, EVENT_ANNOTATION);

	htally_pb_string(&trace->pb, ANNOTATION_NAME, name);
	htally_pb_uint(&trace->pb, ANNOTATION_UINT, value);
	htally_pb_end(&trace->pb, mark);
}

void htally_perfetto_string(struct htally_perfetto *trace, const char *name,
			    const char *value)
{
	const size_t mark = htally_pb_begin(&trace->pb, EVENT_ANNOTATION);

	htally_pb_string(&trace->pb, ANNOTATION_NAME, name);
	htally_pb_string(&trace->pb, ANNOTATION_STRING, value);
	htally_pb_end(&trace->pb, mark);
}
