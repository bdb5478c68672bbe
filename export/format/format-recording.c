// SPDX-License-Identifier: MIT
/* Apart from format.c, so that a host that only prints snapshots links less. */
#include <errno.h>
#include <heaptally/export.h>

#include "export/format/format.h"

static int print_text(struct htally_text *out,
		      const struct htally_recording *const *recordings,
		      size_t count)
{
	for (size_t i = 0; i < count; i++)
		htally_print_host_text(
			out, htally_recording_current(recordings[i]),
			count > 1 ? htally_recording_host(recordings[i]) :
				    NULL);
	return 0;
}

static int print_mpl(struct htally_text *out,
		     const struct htally_recording *const *recordings,
		     size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct htally_snapshot *snap;
		size_t index = 0;

		while ((snap = htally_recording_history(recordings[i],
							index++)))
			htally_print_mpl(out, snap);
	}
	return 0;
}

static int (*const printers[])(struct htally_text *out,
			       const struct htally_recording *const *recordings,
			       size_t count) = {
	[HTALLY_FORMAT_TEXT] = print_text,
	[HTALLY_FORMAT_MPL] = print_mpl,
	[HTALLY_FORMAT_JSON] = htally_print_json_recordings,
	[HTALLY_FORMAT_PROMETHEUS] = htally_print_prometheus_recordings,
	[HTALLY_FORMAT_PERFETTO] = htally_print_perfetto,
};

static int print(struct htally_text *out,
		 const struct htally_recording *const *recordings, size_t count,
		 enum htally_format format)
{
	if ((size_t)format >= ARRAY_SIZE(printers))
		return -EINVAL;
	for (size_t i = 0; i < count; i++)
		if (!recordings || !recordings[i])
			return -EINVAL;
	return printers[format](out, recordings, count);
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
