/* SPDX-License-Identifier: MIT */
/*
 * Counts the memory of the SQLite library in this process.
 *
 * Space "heap" holds the bytes that SQLITE_STATUS_MEMORY_USED reports, by
 * purpose. Spaces "pages-SIZE" hold the pages in its page caches. SQLite has
 * one allocator for the whole process, so there is one adapter too.
 */
#ifndef HEAPTALLY_SQLITE_H
#define HEAPTALLY_SQLITE_H

#include <sqlite3.h>

#include <heaptally/base.h>

HTALLY_BEGIN_DECLS

/* What SQLite was doing when it allocated a block. */
enum htally_sqlite_use {
	HTALLY_SQLITE_FILE_CACHE,   /* caching pages that a file backs */
	HTALLY_SQLITE_MEMORY_CACHE, /* holding an in-memory database */
	HTALLY_SQLITE_OPEN,	    /* opening a connection */
	HTALLY_SQLITE_PREPARE,	    /* compiling, or loading a schema for it */
	HTALLY_SQLITE_STEP,	    /* running a statement */
	HTALLY_SQLITE_UNKNOWN,
};

/* Virtual machine instructions between two polls. */
#define HTALLY_SQLITE_PROGRESS_OPS 1000

/**
 * htally_sqlite_install() - wrap SQLite's allocator and page cache
 * @tally: the instance; it must last until htally_sqlite_uninstall()
 *
 * Whatever was configured before stays in use underneath.
 *
 * Context: As sqlite3_config(): before SQLite is initialised, while no other
 * thread uses it.
 * Return: 0; -EALREADY if installed; -EBUSY if SQLite is initialised or holds
 * memory; or an error of htally_space_add(). After an error SQLite is as it
 * was, but @tally may keep some of the names.
 */
HTALLY_API int htally_sqlite_install(struct htally *tally);

/**
 * htally_sqlite_uninstall() - give SQLite its allocator and page cache back
 *
 * Context: After sqlite3_shutdown(), while no other thread uses SQLite.
 * Return: 0, also if not installed; -EBUSY if SQLite is initialised or holds
 * memory.
 */
HTALLY_API int htally_sqlite_uninstall(void);

/**
 * htally_sqlite_heap() - the space to add purposes of your own to
 *
 * Context: Any.
 * Return: The "heap" space, or NULL if not installed.
 */
HTALLY_API struct htally_space *htally_sqlite_heap(void);

/**
 * htally_sqlite_purpose() - one of the adapter's own heap purposes
 * @use: which
 *
 * Context: Any.
 * Return: The purpose, or NULL if not installed or @use is out of range.
 */
HTALLY_API struct htally_purpose *
htally_sqlite_purpose(enum htally_sqlite_use use);

/**
 * htally_sqlite_charge() - name what this thread allocates from now on
 * @purpose: a purpose of htally_sqlite_heap(), or NULL for none
 *
 * It overrides the purposes of the three wrappers below, but not those of
 * the page cache. A block keeps its purpose when it is resized or freed.
 *
 * Context: Any thread. Set NULL again before htally_sqlite_uninstall().
 * Return: The purpose until now, to put back afterwards.
 */
HTALLY_API struct htally_purpose *
htally_sqlite_charge(struct htally_purpose *purpose);

/**
 * htally_sqlite_progress() - a progress handler that polls
 * @ctx: passed to the sample callbacks
 *
 * A connection has one progress handler. Call this from yours, if you have
 * one. Callbacks run in mid-statement, and must not use that connection.
 *
 * Context: As htally_poll().
 * Return: 0, which lets the statement go on.
 */
HTALLY_API int htally_sqlite_progress(void *ctx);

/**
 * htally_sqlite_open() - sqlite3_open_v2(), counted as "open"
 * @path: the database
 * @db: receives the connection
 * @flags: SQLITE_OPEN_* flags
 * @vfs: the name of a VFS, or NULL
 *
 * Sets htally_sqlite_progress() as the progress handler, with the connection
 * as its context.
 *
 * Context: As sqlite3_open_v2().
 * Return: An SQLite result code.
 */
HTALLY_API int htally_sqlite_open(const char *path, sqlite3 **db, int flags,
				  const char *vfs);

/**
 * htally_sqlite_prepare() - sqlite3_prepare_v2(), counted as "prepare"
 * @db: the connection
 * @sql: the text
 * @bytes: its length, or -1 if it is terminated
 * @stmt: receives the statement
 * @tail: receives the rest of @sql; may be NULL
 *
 * Context: As sqlite3_prepare_v2().
 * Return: An SQLite result code.
 */
HTALLY_API int htally_sqlite_prepare(sqlite3 *db, const char *sql, int bytes,
				     sqlite3_stmt **stmt, const char **tail);

/**
 * htally_sqlite_step() - sqlite3_step(), counted as "step"
 * @stmt: the statement
 *
 * Polls first, with the connection as the context, since a short statement
 * ends before the progress handler is due.
 *
 * Context: As sqlite3_step().
 * Return: An SQLite result code.
 */
HTALLY_API int htally_sqlite_step(sqlite3_stmt *stmt);

#ifdef HTALLY_DISABLE
/* The three wrappers still do SQLite's part. */
HTALLY_API int htally_sqlite_install(struct htally *tally)
{
	(void)tally;
	return 0;
}

HTALLY_API int htally_sqlite_uninstall(void)
{
	return 0;
}

HTALLY_API struct htally_space *htally_sqlite_heap(void)
{
	return HTALLY_HANDLE(struct htally_space);
}

HTALLY_API struct htally_purpose *
htally_sqlite_purpose(enum htally_sqlite_use use)
{
	(void)use;
	return HTALLY_HANDLE(struct htally_purpose);
}

HTALLY_API struct htally_purpose *
htally_sqlite_charge(struct htally_purpose *purpose)
{
	(void)purpose;
	return NULL;
}

HTALLY_API int htally_sqlite_progress(void *ctx)
{
	(void)ctx;
	return 0;
}

HTALLY_API int htally_sqlite_open(const char *path, sqlite3 **db, int flags,
				  const char *vfs)
{
	return sqlite3_open_v2(path, db, flags, vfs);
}

HTALLY_API int htally_sqlite_prepare(sqlite3 *db, const char *sql, int bytes,
				     sqlite3_stmt **stmt, const char **tail)
{
	return sqlite3_prepare_v2(db, sql, bytes, stmt, tail);
}

HTALLY_API int htally_sqlite_step(sqlite3_stmt *stmt)
{
	return sqlite3_step(stmt);
}
#endif

HTALLY_END_DECLS

#endif
