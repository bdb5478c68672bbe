/* SPDX-License-Identifier: MIT */
/* Snapshots: taking one, reading its values, and printing it. */
#ifndef HEAPTALLY_SNAPSHOT_H
#define HEAPTALLY_SNAPSHOT_H

#include <heaptally/base.h>

HTALLY_BEGIN_DECLS

enum htally_format {
	HTALLY_FORMAT_TEXT,	  /* a table whose fields split on spaces */
	HTALLY_FORMAT_MPL,	  /* the MaPLe compiler's block log */
	HTALLY_FORMAT_JSON,	  /* JSON Lines */
	HTALLY_FORMAT_PROMETHEUS, /* its text exposition format */
	HTALLY_FORMAT_PERFETTO,	  /* for recordings only */
	HTALLY_FORMAT_MPL_RECORD, /* the block log, as its logger frames it */
};

/* Figures about the instance as a whole. Recordings store them by number. */
enum htally_stat {
	HTALLY_STAT_SAMPLE,	/* samples taken so far, dropped ones too */
	HTALLY_STAT_TIME_NS,	/* since htally_new() */
	HTALLY_STAT_MISSED,	/* periods that passed with no sample */
	HTALLY_STAT_DROPPED,	/* samples that readers kept out of the ring */
	HTALLY_STAT_LOG_ERRORS, /* samples that log-file lost */
	HTALLY_STAT_GC_REQUESTS,
	HTALLY_STAT_GC_STARTS,
	HTALLY_STAT_GC_COLLECTIONS, /* those that have ended */
	HTALLY_STAT_GC_RESERVED_PAGES,
	HTALLY_STAT_GC_TOTAL_PAGES,
	HTALLY_STAT_GC_FREE_PAGES,	/* total less reserved, or 0 */
	HTALLY_STAT_GC_PEAK_PAGES,	/* the most ever reserved */
	HTALLY_STAT_GC_ALLOCATED_PAGES, /* the sum of each rise in reserved */
	HTALLY_STAT_GC_RECLAIMED_PAGES,
	HTALLY_STAT_GC_ALLOC_RATE, /* pages a second, before the last start */
	HTALLY_STAT_GC_LATENCY_NS, /* from request to start, summed */
	HTALLY_STAT_GC_LATENCY_MAX_NS,
	HTALLY_STAT_GC_PAUSE_NS, /* from start to end, summed */
	HTALLY_STAT_GC_PAUSE_MAX_NS,
	HTALLY_STAT_GC_EVENTS_LOST, /* a stopped thread held their slot */
	HTALLY_STAT_SAMPLE_BYTES,   /* the mean distance asked for; 0 if off */
	HTALLY_STAT_SAMPLE_BYTES_NOW, /* the same, as the budget has widened it */
	HTALLY_STAT_ALLOC_SAMPLES,
	HTALLY_STAT_ALLOC_WIDENED,   /* those drawn at a widened distance */
	HTALLY_STAT_ALLOC_CUT,	     /* those whose stack is cut */
	HTALLY_STAT_ALLOC_OVERFLOWS, /* those that went to an overflow site */
	HTALLY_STAT_ALLOC_UNTRACKED_BYTES, /* allocated, but past max-live */
	HTALLY_STAT_ALLOC_CALLBACKS_LOST,  /* too many threads were sampling */
	HTALLY_STAT_PROFILE_LIVE_BYTES,
	HTALLY_STAT_PROFILE_PEAK_BYTES,
	HTALLY_STAT_PROFILE_PEAK_NS, /* when that was */
	HTALLY_STAT_OUTLINE_SAMPLES,
	HTALLY_STAT_STRINGS_LOST,  /* names that found string-space full */
	HTALLY_STAT_OVERHEAD_NS,   /* our time in allocation samples */
	HTALLY_STAT_GC_PAGE_BYTES, /* the gc-page-size option */
	HTALLY_STAT_CENSUSES,
	HTALLY_STAT_CENSUS_PAGES_LOST, /* for lack of space, or as invalid */
	HTALLY_STAT_CENSUS_ERRORS,     /* censuses that a file did not take */
	HTALLY_STAT_PEAKS_LOST, /* races that may have left a peak wrong */
	HTALLY_STAT_WORKER, /* from htally_set_worker(); read it as signed */
	HTALLY_STAT_LIMITS, /* how many the last check found */
	HTALLY_STAT_LIMIT_CROSSINGS,
	HTALLY_STAT_LABELS_LOST,  /* samples whose label found no room */
	HTALLY_STAT_ROOM_REFUSED, /* times that a recording could not grow */
};

enum htally_row_kind {
	HTALLY_ROW_MAPPED = 1, /* all that a space has mapped */
	HTALLY_ROW_SOURCE,
	HTALLY_ROW_PURPOSE,
	HTALLY_ROW_GAUGE,
};

/* The percentage of a row whose space has nothing mapped. */
#define HTALLY_NO_PERCENT INT64_MIN

/**
 * struct htally_row - one line of a snapshot; amounts are in units
 * @kind: an enum htally_row_kind
 * @id: a small number that stays with the row in all snapshots of an instance
 * @space: the space's name; "" for a gauge
 * @name: the row's name; "total" for HTALLY_ROW_MAPPED
 * @unit_bytes: the size of a unit; 1 for a gauge
 * @live: @added less @removed, or a gauge's value. A count that races with
 *	the snapshot can only lower it. If negative, the host freed too much.
 * @peak: the largest @live seen since the start or htally_reset_peaks();
 *	never below 0, except for a gauge
 * @high: the largest @live seen since the previous published snapshot
 * @added: allocated or mapped so far
 * @removed: freed or unmapped so far
 * @added_calls: the calls behind @added
 * @removed_calls: the calls behind @removed
 * @percent: @live as a truncated share of mapped, or HTALLY_NO_PERCENT
 * @unaccounted: for HTALLY_ROW_MAPPED, @live less that of all its purposes
 * @unaccounted_percent: that, as @percent
 * @doubt: in htally_recording_current(), the most by which counts that raced
 *	with the reading have made @live too low; elsewhere 0
 * @reserved: zero
 *
 * The names last as long as the instance, or the recording, that it is from.
 */
struct htally_row {
	uint32_t kind;
	uint32_t id;
	const char *space;
	const char *name;
	uint64_t unit_bytes;
	int64_t live;
	int64_t peak;
	int64_t high;
	uint64_t added;
	uint64_t removed;
	uint64_t added_calls;
	uint64_t removed_calls;
	int64_t percent;
	int64_t unaccounted;
	int64_t unaccounted_percent;
	uint64_t doubt;
	uint64_t reserved[3];
};

/**
 * htally_snapshot_size() - the memory that htally_snapshot_take() may need
 * @tally: the instance
 *
 * Context: Wait-free.
 * Return: A size in bytes that is enough however many names are added later.
 */
HTALLY_API size_t htally_snapshot_size(const struct htally *tally);

/**
 * htally_snapshot_take() - read the counters into the caller's memory
 * @tally: the instance
 * @buf: memory of any alignment; it must not move while @out is used
 * @size: the size of @buf; htally_snapshot_size() is always enough
 * @out: receives the snapshot, which lasts while @buf and @tally do
 *
 * Publishes nothing and runs no callback, so it works while another thread
 * is stopped in mid-sample. It does raise peaks.
 *
 * Context: Wait-free.
 * Return: 0; -EINVAL; -ENOBUFS if @size is too small; or -ECHILD in a child
 * that bypassed the fork handlers while the instance was recording, or had no
 * memory for its own copy.
 */
HTALLY_API int htally_snapshot_take(struct htally *tally, void *buf,
				    size_t size,
				    const struct htally_snapshot **out);

/**
 * htally_reset_peaks() - let every peak start again from its live value
 * @tally: the instance
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_reset_peaks(struct htally *tally);

/**
 * htally_snapshot_stat() - read a figure about the whole instance
 * @snap: the snapshot
 * @stat: which
 *
 * Context: Wait-free.
 * Return: The figure; 0 for one that @snap does not have. The total and free
 * pages of a heap with no limit are HTALLY_OFF.
 */
HTALLY_API uint64_t htally_snapshot_stat(const struct htally_snapshot *snap,
					 enum htally_stat stat);

/**
 * htally_snapshot_gc_kind() - name a kind of collection
 * @snap: the snapshot
 * @index: from 0, in the order that they were added
 *
 * Of a recording's snapshots, only the current one has kinds.
 *
 * Context: Wait-free.
 * Return: Its name, which lasts as a row's does; or NULL past the last.
 */
HTALLY_API const char *
htally_snapshot_gc_kind(const struct htally_snapshot *snap, size_t index);

/**
 * htally_snapshot_gc_stat() - read a figure about one kind of collection
 * @snap: the snapshot
 * @index: as for htally_snapshot_gc_kind()
 * @stat: HTALLY_STAT_GC_COLLECTIONS, HTALLY_STAT_GC_RECLAIMED_PAGES,
 *	HTALLY_STAT_GC_PAUSE_NS or HTALLY_STAT_GC_PAUSE_MAX_NS
 *
 * Context: Wait-free.
 * Return: The figure; 0 for another @stat, or past the last kind.
 */
HTALLY_API uint64_t htally_snapshot_gc_stat(const struct htally_snapshot *snap,
					    size_t index,
					    enum htally_stat stat);

/**
 * htally_snapshot_next() - walk the rows in the order of the text format
 * @snap: the snapshot
 * @row: zeroed to start, then left as the last call filled it
 *
 * Each space gives its mapped row, its sources and its purposes. The gauges
 * come last.
 *
 * Context: Wait-free.
 * Return: false after the last row.
 */
HTALLY_API bool htally_snapshot_next(const struct htally_snapshot *snap,
				     struct htally_row *row);

/**
 * htally_snapshot_find() - read a row by name
 * @snap: the snapshot
 * @kind: the kind of row
 * @space: the space's name; may be NULL for a gauge
 * @name: the row's name; may be NULL for HTALLY_ROW_MAPPED
 * @row: receives the row
 *
 * Context: Wait-free.
 * Return: 0 or -ENOENT.
 */
HTALLY_API int htally_snapshot_find(const struct htally_snapshot *snap,
				    enum htally_row_kind kind,
				    const char *space, const char *name,
				    struct htally_row *row);

/**
 * htally_snapshot_purpose() - read a purpose's row
 * @snap: the snapshot
 * @purpose: the purpose
 * @row: receives the row
 *
 * Context: Wait-free.
 * Return: 0, or -ENOENT if @snap is older than the handle or from elsewhere.
 */
HTALLY_API int htally_snapshot_purpose(const struct htally_snapshot *snap,
				       const struct htally_purpose *purpose,
				       struct htally_row *row);

/**
 * htally_snapshot_space() - read a space's mapped row
 * @snap: the snapshot
 * @space: the space
 * @row: receives the row
 *
 * Context: Wait-free.
 * Return: As htally_snapshot_purpose().
 */
HTALLY_API int htally_snapshot_space(const struct htally_snapshot *snap,
				     const struct htally_space *space,
				     struct htally_row *row);

/**
 * htally_snapshot_outer() - read a purpose that a row's space lives in
 * @snap: the snapshot
 * @row: any row of that space, from @snap
 * @index: from 0, for each that was given to htally_space_nest()
 * @outer: receives that purpose's row
 *
 * To add spaces up, leave out the rows for which index 0 gives true.
 *
 * Context: Wait-free.
 * Return: false past the last.
 */
HTALLY_API bool htally_snapshot_outer(const struct htally_snapshot *snap,
				      const struct htally_row *row,
				      size_t index, struct htally_row *outer);

/**
 * htally_snapshot_source() - read a source's row
 * @snap: the snapshot
 * @source: the source
 * @row: receives the row
 *
 * Context: Wait-free.
 * Return: As htally_snapshot_purpose().
 */
HTALLY_API int htally_snapshot_source(const struct htally_snapshot *snap,
				      const struct htally_source *source,
				      struct htally_row *row);

/**
 * htally_snapshot_gauge() - read a gauge's row
 * @snap: the snapshot
 * @gauge: the gauge
 * @row: receives the row, with the value in its live field
 *
 * Context: Wait-free.
 * Return: As htally_snapshot_purpose().
 */
HTALLY_API int htally_snapshot_gauge(const struct htally_snapshot *snap,
				     const struct htally_gauge *gauge,
				     struct htally_row *row);

/**
 * htally_snapshot_format() - print a snapshot to a buffer, as snprintf()
 * @snap: the snapshot
 * @format: the format
 * @buf: receives as much as fits, terminated; may be NULL if @size is 0
 * @size: the size of @buf
 *
 * If @format is a constant, only that format is linked into the host. The same
 * holds for htally_snapshot_write().
 *
 * Context: Wait-free.
 * Return: The length of the whole output, or -EINVAL for no snapshot, an
 * unknown format, or one that needs a recording.
 */
HTALLY_API HTALLY_SSIZE
htally_snapshot_format(const struct htally_snapshot *snap,
		       enum htally_format format, char *buf, size_t size);

/**
 * htally_snapshot_write() - print a snapshot to a descriptor
 * @snap: the snapshot
 * @format: the format
 * @fd: where to write
 *
 * Context: Async-signal-safe, and keeps errno. Blocks if write() does.
 * Return: 0, -EINVAL as htally_snapshot_format(), or the error of write().
 */
HTALLY_API int htally_snapshot_write(const struct htally_snapshot *snap,
				     enum htally_format format, int fd);

HTALLY_END_DECLS

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/snapshot.h>
#else
#include <heaptally/snapshot-inline.h>
#endif

#endif
