/* SPDX-License-Identifier: MIT */
/* What <heaptally/export.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_EXPORT_H
#define HEAPTALLY_DISABLED_EXPORT_H

HTALLY_BEGIN_DECLS

HTALLY_API int
htally_recording_write(const struct htally_recording *const *recordings,
		       size_t count, enum htally_format format, int fd)
{
	(void)recordings, (void)count, (void)format, (void)fd;
	return 0;
}

HTALLY_API HTALLY_SSIZE htally_recording_format(
	const struct htally_recording *const *recordings, size_t count,
	enum htally_format format, char *buf, size_t size)
{
	(void)recordings, (void)count, (void)format;
	if (buf && size)
		*buf = '\0';
	return 0;
}

HTALLY_END_DECLS

#endif
