// SPDX-License-Identifier: MIT
#include "export/format/format.h"

#include <errno.h>

static void (*const printers[])(struct htally_text *out,
				const struct htally_snapshot *snap) = {
	[HTALLY_FORMAT_TEXT] = htally_print_text,
	[HTALLY_FORMAT_MPL] = htally_print_mpl,
	[HTALLY_FORMAT_JSON] = htally_print_json,
	[HTALLY_FORMAT_PROMETHEUS] = htally_print_prometheus,
};

int htally_print_snapshot(struct htally_text *out,
			  const struct htally_snapshot *snap,
			  enum htally_format format)
{
	if (!snap || (size_t)format >= ARRAY_SIZE(printers))
		return -EINVAL;
	printers[format](out, snap);
	return 0;
}

ssize_t htally_snapshot_format(const struct htally_snapshot *snap,
			       enum htally_format format, char *buf,
			       size_t size)
{
	struct htally_text out;
	int ret;

	htally_text_to_buffer(&out, buf, buf ? size : 0);
	ret = htally_print_snapshot(&out, snap, format);
	htally_text_finish(&out);
	return ret ? ret : (ssize_t)out.total;
}

int htally_snapshot_write(const struct htally_snapshot *snap,
			  enum htally_format format, int fd)
{
	char buf[1024]; /* small enough for a signal stack */
	struct htally_text out;
	int ret;

	if (fd < 0)
		return -EBADF;
	htally_text_to_fd(&out, fd, buf, sizeof(buf));
	ret = htally_print_snapshot(&out, snap, format);
	return ret ? ret : htally_text_finish(&out);
}
