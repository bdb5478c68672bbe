/* SPDX-License-Identifier: MIT */
/*
 * The list of formats, and a way for a host to link only those that it names.
 * Nothing first named here is API.
 */
#ifndef HEAPTALLY_SNAPSHOT_INLINE_H
#define HEAPTALLY_SNAPSHOT_INLINE_H

#include <heaptally/snapshot.h>

HTALLY_BEGIN_DECLS

/*
 * Each format is registered here and nowhere else. It defines the struct
 * htally_export_NAME of export/format/format.h and, if it can print a lone
 * snapshot, htally_printer_NAME(). That is a call, since a program can't always
 * take the address of a shared object's protected function.
 */
/* clang-format off */
#define HTALLY_FORMATS(SNAPSHOTS_TOO, RECORDINGS_ONLY, arg) \
	SNAPSHOTS_TOO(HTALLY_FORMAT_TEXT, text, arg) \
	SNAPSHOTS_TOO(HTALLY_FORMAT_MPL, mpl, arg) \
	SNAPSHOTS_TOO(HTALLY_FORMAT_JSON, json, arg) \
	SNAPSHOTS_TOO(HTALLY_FORMAT_PROMETHEUS, prometheus, arg) \
	RECORDINGS_ONLY(HTALLY_FORMAT_PERFETTO, perfetto, arg) \
	SNAPSHOTS_TOO(HTALLY_FORMAT_MPL_RECORD, mpl_record, arg)
/* clang-format on */
#define HTALLY_FORMAT_SKIPPED(value, name, arg)

struct htally_text;
typedef void htally_printer_fn(struct htally_text *out,
			       const struct htally_snapshot *snap);

#define HTALLY_PRINTER_DECLARED(value, name, arg)                              \
	htally_printer_fn *htally_printer_##name(void);
HTALLY_FORMATS(HTALLY_PRINTER_DECLARED, HTALLY_FORMAT_SKIPPED, 0)

/* NULL if @format has none. A call to this links them all. */
htally_printer_fn *htally_printer_of(enum htally_format format);
ssize_t htally_snapshot_format_by(const struct htally_snapshot *snap,
				  htally_printer_fn *printer, char *buf,
				  size_t size);
int htally_snapshot_write_by(const struct htally_snapshot *snap,
			     htally_printer_fn *printer, int fd);

/* clang-format off */
#define HTALLY_PRINTER_IF(value, name, format) \
	__builtin_constant_p(format) && (format) == (value) ? \
		htally_printer_##name() :
#define HTALLY_PRINTER(format) \
	(HTALLY_FORMATS(HTALLY_PRINTER_IF, HTALLY_FORMAT_SKIPPED, format) \
		htally_printer_of(format))
/* clang-format on */

#ifndef __cplusplus
/*
 * Macros, since at -O0 no inline function sees that its argument is constant.
 * Each evaluates its arguments once, and the functions are there as well.
 */
#define htally_snapshot_format(snap, format, ...)                              \
	htally_snapshot_format_by(snap, HTALLY_PRINTER(format), __VA_ARGS__)
#define htally_snapshot_write(snap, format, ...)                               \
	htally_snapshot_write_by(snap, HTALLY_PRINTER(format), __VA_ARGS__)
#else
/* Not macros, which would split an argument at a template's comma. */
extern inline __attribute__((__gnu_inline__, __always_inline__)) ssize_t
htally_snapshot_format(const struct htally_snapshot *snap,
		       enum htally_format format, char *buf, size_t size)
{
	return htally_snapshot_format_by(snap, HTALLY_PRINTER(format), buf,
					 size);
}

extern inline __attribute__((__gnu_inline__, __always_inline__)) int
htally_snapshot_write(const struct htally_snapshot *snap,
		      enum htally_format format, int fd)
{
	return htally_snapshot_write_by(snap, HTALLY_PRINTER(format), fd);
}
#endif

HTALLY_END_DECLS

#endif
