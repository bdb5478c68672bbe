/* SPDX-License-Identifier: MIT */
/* What <heaptally/control.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_CONTROL_H
#define HEAPTALLY_DISABLED_CONTROL_H

HTALLY_BEGIN_DECLS

HTALLY_API int htally_recording_set(const char *path, const char *options,
				    uint64_t timeout_ns, char *err,
				    size_t err_size)
{
	(void)path, (void)options, (void)timeout_ns, (void)err, (void)err_size;
	return 0;
}

HTALLY_API int htally_settings_check(const char *options, char *err,
				     size_t err_size)
{
	(void)options, (void)err, (void)err_size;
	return 0;
}

HTALLY_END_DECLS

#endif
