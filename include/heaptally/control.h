/* SPDX-License-Identifier: MIT */
/* Changing a running host from another process, through its recording. */
#ifndef HEAPTALLY_CONTROL_H
#define HEAPTALLY_CONTROL_H

#include <heaptally/base.h>

HTALLY_BEGIN_DECLS

/**
 * htally_recording_set() - have a running host change its settings
 * @path: its recording, which the caller must be allowed to write
 * @options: split by commas: interval, sample-bytes and outline-bytes, with
 *	values as for htally_opts_parse(), and the word reset-peaks
 * @timeout_ns: how long to wait; after that the request no longer holds
 * @err: receives a one-line cause on failure, without the path; may be NULL
 * @err_size: the size of @err
 *
 * The host makes the changes in its next htally_poll(), all of them or none.
 *
 * Context: Sleeps.
 * Return: 0 once it has; -EINVAL for bad @options, found before @path is
 * opened; -ESRCH if the host is gone; -ETIMEDOUT if it did not poll; -EPROTO
 * if it refused; or as htally_recording_open().
 */
HTALLY_API int htally_recording_set(const char *path, const char *options,
				    uint64_t timeout_ns, char *err,
				    size_t err_size);

/**
 * htally_settings_check() - check options for htally_recording_set()
 * @options: the options
 * @err: receives a message that names the key and the cause; may be NULL
 * @err_size: the size of @err
 *
 * Context: Any. Does not allocate.
 * Return: 0 or -EINVAL.
 */
HTALLY_API int htally_settings_check(const char *options, char *err,
				     size_t err_size);

HTALLY_END_DECLS

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/control.h>
#endif

#endif
