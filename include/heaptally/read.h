/* SPDX-License-Identifier: MIT */
/*
 * Reading published snapshots in place, inside an RCU read section.
 *
 * Readers never hold the sampler up. A section that outlasts several samples
 * pins the ring's spare slots, and later samples are then counted as dropped.
 * Signal handlers and stop-the-world code use htally_snapshot_take() instead.
 */
#ifndef HEAPTALLY_READ_H
#define HEAPTALLY_READ_H

#include <heaptally/base.h>

HTALLY_BEGIN_DECLS

/**
 * struct htally_cursor - one reader's place in the history; start it zeroed
 * @position: published snapshots that it has passed, read or lost
 * @lost: those that were overwritten before it came to them
 */
struct htally_cursor {
	uint64_t position;
	uint64_t lost;
};

/**
 * htally_read_begin() - enter a read section
 * @tally: the instance
 *
 * Sections nest. One that begins in a callback must end there. With rcu=auto,
 * a thread's sections end when it exits, and the first read keeps the calling
 * module loaded past dlclose().
 *
 * Since it may wait for other readers, don't call it with a lock held that one
 * of them might take inside its section: that can deadlock.
 *
 * Context: Any thread, but no signal handler. May allocate, and may wait for
 * other readers to leave their sections.
 * Return: 0; -EMFILE if the thread is reading 8 other instances; -EAGAIN or
 * -ENOMEM if it could not be registered. After an error there is no section.
 */
HTALLY_API int htally_read_begin(struct htally *tally);

/**
 * htally_read_latest() - the newest published snapshot
 * @tally: the instance
 *
 * Context: Inside a read section. Wait-free.
 * Return: A snapshot that lasts until the outermost htally_read_end(), or
 * NULL before the first.
 */
HTALLY_API const struct htally_snapshot *
htally_read_latest(struct htally *tally);

/**
 * htally_read_next() - the oldest snapshot that a cursor has not passed
 * @tally: the instance
 * @cursor: advanced past the result; it may be kept between sections
 *
 * Context: Inside a read section. Wait-free.
 * Return: As htally_read_latest(); NULL when the cursor has caught up.
 */
HTALLY_API const struct htally_snapshot *
htally_read_next(struct htally *tally, struct htally_cursor *cursor);

/**
 * htally_read_end() - leave a read section
 * @tally: the instance
 *
 * Context: The thread that began it. Never waits.
 */
HTALLY_API void htally_read_end(struct htally *tally);

HTALLY_END_DECLS

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/read.h>
#endif

#endif
