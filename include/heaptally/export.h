/* SPDX-License-Identifier: MIT */
/* Printing recordings, of one host or of several. */
#ifndef HEAPTALLY_EXPORT_H
#define HEAPTALLY_EXPORT_H

#include <heaptally/recording.h>

HTALLY_BEGIN_DECLS

/**
 * htally_recording_write() - print recordings to a descriptor
 * @recordings: one for each host; may be NULL if @count is 0
 * @count: how many
 * @format: the format
 * @fd: where to write
 *
 * Text gives the current counters; with several hosts, each one's table has a
 * line "host NAME PID INSTANCE" after its version line. MPL gives each host's
 * history in turn, as a log, so it needs HTALLY_LOAD_HISTORY. Prometheus gives
 * the current counters. JSON and Perfetto give those after whatever history and
 * events were loaded.
 *
 * Context: May allocate. Blocks if write() does.
 * Return: 0; -EINVAL for an unknown format or a NULL recording, before any
 * output; -ENOMEM; or the error of write().
 */
HTALLY_API int
htally_recording_write(const struct htally_recording *const *recordings,
		       size_t count, enum htally_format format, int fd);

/**
 * htally_recording_format() - print recordings to a buffer, as snprintf()
 * @recordings: as for htally_recording_write()
 * @count: how many
 * @format: the format
 * @buf: receives as much as fits, terminated; may be NULL if @size is 0
 * @size: the size of @buf
 *
 * Context: May allocate.
 * Return: The length of the whole output, or an error as
 * htally_recording_write().
 */
HTALLY_API HTALLY_SSIZE htally_recording_format(
	const struct htally_recording *const *recordings, size_t count,
	enum htally_format format, char *buf, size_t size);

HTALLY_END_DECLS

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/export.h>
#endif

#endif
