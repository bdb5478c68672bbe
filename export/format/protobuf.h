/* SPDX-License-Identifier: MIT */
/*
 * A writer of the protocol buffer wire format, into memory that grows. Start
 * from a zeroed struct. A failure to allocate sticks, so check `error` once,
 * at the end. Every field given is written, zeros too.
 */
#ifndef HTALLY_EXPORT_FORMAT_PROTOBUF_H
#define HTALLY_EXPORT_FORMAT_PROTOBUF_H

#include "lib/text.h"

struct htally_pb {
	uint8_t *data;
	size_t used;
	size_t size;
	int error; /* 0 or -ENOMEM */
};

void htally_pb_free(struct htally_pb *pb);
/* Moves what has been written to @out. No field may be open. */
void htally_pb_flush(struct htally_pb *pb, struct htally_text *out);

/* uint32, uint64, bool and enum. */
void htally_pb_uint(struct htally_pb *pb, uint32_t field, uint64_t value);
/* int32 and int64; not sint. */
void htally_pb_int(struct htally_pb *pb, uint32_t field, int64_t value);
void htally_pb_double(struct htally_pb *pb, uint32_t field, double value);
/* Any bytes, escaped as HTALLY_AS_PLAIN. */
void htally_pb_string(struct htally_pb *pb, uint32_t field, const char *str);

/* Opens a message, a packed list or a string. Returns the mark to end it. */
size_t htally_pb_begin(struct htally_pb *pb, uint32_t field);
void htally_pb_end(struct htally_pb *pb, size_t mark);
/* One element of an open packed list. */
void htally_pb_varint(struct htally_pb *pb, uint64_t value);
/* One part of an open string, as htally_pb_string(). */
void htally_pb_text(struct htally_pb *pb, const char *str);

#endif
