// SPDX-License-Identifier: MIT
/* Printing a snapshot in a format that is known only at run time. */
#include "export/format/format.h"

#define PRINTER(value, name, format)                                           \
	(format) == (value) ? htally_printer_##name():

htally_printer_fn *htally_printer_of(enum htally_format format)
{
	return HTALLY_FORMATS(PRINTER, HTALLY_FORMAT_SKIPPED, format)
	NULL;
}

/* The parentheses keep the macros of the same names away. */
ssize_t(htally_snapshot_format)(const struct htally_snapshot *snap,
				enum htally_format format, char *buf,
				size_t size)
{
	return htally_snapshot_format_by(snap, htally_printer_of(format), buf,
					 size);
}

int(htally_snapshot_write)(const struct htally_snapshot *snap,
			   enum htally_format format, int fd)
{
	return htally_snapshot_write_by(snap, htally_printer_of(format), fd);
}
