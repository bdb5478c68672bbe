// SPDX-License-Identifier: MIT
/* Printing a snapshot. It names no format, so it links none. */
#include <errno.h>

#include "export/format/format.h"

static int print(struct htally_text *out, const struct htally_snapshot *snap,
		 htally_printer_fn *printer)
{
	if (!snap || !printer)
		return -EINVAL;
	if (!htally_snapshot_blank(snap))
		printer(out, snap);
	return 0;
}

ssize_t htally_snapshot_format_by(const struct htally_snapshot *snap,
				  htally_printer_fn *printer, char *buf,
				  size_t size)
{
	struct htally_text out;
	int ret;

	htally_text_to_buffer(&out, buf, buf ? size : 0);
	ret = print(&out, snap, printer);
	htally_text_finish(&out);
	return ret ? ret : (ssize_t)out.total;
}

int htally_snapshot_write_by(const struct htally_snapshot *snap,
			     htally_printer_fn *printer, int fd)
{
	char buf[1024]; /* small enough for a signal stack */
	struct htally_text out;
	int ret;

	if (fd < 0)
		return -EBADF;
	htally_text_to_fd(&out, fd, buf, sizeof(buf));
	ret = print(&out, snap, printer);
	return ret ? ret : htally_text_finish(&out);
}
