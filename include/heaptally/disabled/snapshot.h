/* SPDX-License-Identifier: MIT */
/* What <heaptally/snapshot.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_SNAPSHOT_H
#define HEAPTALLY_DISABLED_SNAPSHOT_H

HTALLY_BEGIN_DECLS

static inline int htally_disabled_row(struct htally_row *row)
{
	static const struct htally_row blank = {
		0, 0, "", "",	1, 0, 0, 0, 0, 0, 0, 0, HTALLY_NO_PERCENT,
		0, 0, 0,  { 0 }
	};

	*row = blank;
	return 0;
}

HTALLY_API size_t htally_snapshot_size(const struct htally *tally)
{
	(void)tally;
	/* Not 0, for which malloc() may give NULL. */
	return 1;
}

HTALLY_API int htally_snapshot_take(struct htally *tally, void *buf,
				    size_t size,
				    const struct htally_snapshot **out)
{
	(void)tally, (void)buf, (void)size;
	HTALLY_GIVE(out, struct htally_snapshot);
	return 0;
}

HTALLY_API void htally_reset_peaks(struct htally *tally)
{
	(void)tally;
}

HTALLY_API uint64_t htally_snapshot_stat(const struct htally_snapshot *snap,
					 enum htally_stat stat)
{
	(void)snap, (void)stat;
	return 0;
}

HTALLY_API const char *
htally_snapshot_gc_kind(const struct htally_snapshot *snap, size_t index)
{
	(void)snap, (void)index;
	return NULL;
}

HTALLY_API uint64_t htally_snapshot_gc_stat(const struct htally_snapshot *snap,
					    size_t index, enum htally_stat stat)
{
	(void)snap, (void)index, (void)stat;
	return 0;
}

HTALLY_API bool htally_snapshot_next(const struct htally_snapshot *snap,
				     struct htally_row *row)
{
	(void)snap, (void)row;
	return false;
}

HTALLY_API int htally_snapshot_find(const struct htally_snapshot *snap,
				    enum htally_row_kind kind,
				    const char *space, const char *name,
				    struct htally_row *row)
{
	(void)snap, (void)kind, (void)space, (void)name;
	return htally_disabled_row(row);
}

HTALLY_API int htally_snapshot_purpose(const struct htally_snapshot *snap,
				       const struct htally_purpose *purpose,
				       struct htally_row *row)
{
	(void)snap, (void)purpose;
	return htally_disabled_row(row);
}

HTALLY_API int htally_snapshot_space(const struct htally_snapshot *snap,
				     const struct htally_space *space,
				     struct htally_row *row)
{
	(void)snap, (void)space;
	return htally_disabled_row(row);
}

HTALLY_API bool htally_snapshot_outer(const struct htally_snapshot *snap,
				      const struct htally_row *row,
				      size_t index, struct htally_row *outer)
{
	(void)snap, (void)row, (void)index, (void)outer;
	return false;
}

HTALLY_API int htally_snapshot_source(const struct htally_snapshot *snap,
				      const struct htally_source *source,
				      struct htally_row *row)
{
	(void)snap, (void)source;
	return htally_disabled_row(row);
}

HTALLY_API int htally_snapshot_gauge(const struct htally_snapshot *snap,
				     const struct htally_gauge *gauge,
				     struct htally_row *row)
{
	(void)snap, (void)gauge;
	return htally_disabled_row(row);
}

HTALLY_API HTALLY_SSIZE
htally_snapshot_format(const struct htally_snapshot *snap,
		       enum htally_format format, char *buf, size_t size)
{
	(void)snap, (void)format;
	if (buf && size)
		*buf = '\0';
	return 0;
}

HTALLY_API int htally_snapshot_write(const struct htally_snapshot *snap,
				     enum htally_format format, int fd)
{
	(void)snap, (void)format, (void)fd;
	return 0;
}

HTALLY_END_DECLS

#endif
