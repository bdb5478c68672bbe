// SPDX-License-Identifier: MIT
/* Apart from format.c, so that a host that only prints snapshots links less. */
#include <errno.h>
#include <heaptally/export.h>

#include "export/format/format.h"

#define EXPORT(value, name, arg) [value] = &htally_export_##name,

const struct htally_export *htally_export_of(enum htally_format format)
{
	static const struct htally_export *const exports[] = {
		HTALLY_FORMATS(EXPORT, EXPORT, 0)
	};

	return (size_t)format < ARRAY_SIZE(exports) ? exports[format] : NULL;
}

static int print(struct htally_text *out,
		 const struct htally_recording *const *recordings, size_t count,
		 enum htally_format format)
{
	const struct htally_export *export = htally_export_of(format);
	const struct htally_hosts hosts = { .recordings = recordings,
					    .count = count };

	if (!export)
		return -EINVAL;
	for (size_t i = 0; i < count; i++)
		if (!recordings || !recordings[i])
			return -EINVAL;
	return export->print(out, &hosts);
}

int htally_recording_write(const struct htally_recording *const *recordings,
			   size_t count, enum htally_format format, int fd)
{
	struct htally_text out;
	char buf[4096];
	int ret;

	if (fd < 0)
		return -EBADF;
	htally_text_to_fd(&out, fd, buf, sizeof(buf));
	ret = print(&out, recordings, count, format);
	return ret ? ret : htally_text_finish(&out);
}

ssize_t
htally_recording_format(const struct htally_recording *const *recordings,
			size_t count, enum htally_format format, char *buf,
			size_t size)
{
	struct htally_text out;
	int ret;

	htally_text_to_buffer(&out, buf, buf ? size : 0);
	ret = print(&out, recordings, count, format);
	htally_text_finish(&out);
	return ret ? ret : (ssize_t)out.total;
}
