// SPDX-License-Identifier: MIT
/*
 * The adapter as a preload, for the sqlite3 shell and whatever else uses the
 * shared libsqlite3. The progress handler is the program's, so we poll in
 * sqlite3_step() and on the allocator's slow path.
 */
#include "hosts/preload/preload.h"

#include <dlfcn.h>

#include "hosts/sqlite/adapter.h"

static _Thread_local struct htally_countdown countdown;

/* Another library's constructor may call before ours has run. */
static void *next(void **cache, const char *name)
{
	void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);

	if (function)
		return function;
	preload_start();
	function = dlsym(RTLD_NEXT, name);
	__atomic_store_n(cache, function, __ATOMIC_RELAXED);
	return function;
}

static void safepoint(void)
{
	if (preload_tally)
		htally_safepoint(preload_tally, &countdown, NULL);
}

#define WRAP(name, use, parameters, ...)                                       \
	PRELOAD_EXPORT int name parameters                                     \
	{                                                                      \
		static void *cache;                                            \
		__typeof__(name) *real = next(&cache, #name);                  \
		struct htally_purpose *before = htally_sqlite_enter(use);      \
		const int rc = real(__VA_ARGS__);                              \
                                                                               \
		htally_sqlite_current = before;                                \
		safepoint();                                                   \
		return rc;                                                     \
	}

/* clang-format off */
WRAP(sqlite3_open, HTALLY_SQLITE_OPEN, (const char *path, sqlite3 **db),
     path, db)
WRAP(sqlite3_open_v2, HTALLY_SQLITE_OPEN,
     (const char *path, sqlite3 **db, int flags, const char *vfs),
     path, db, flags, vfs)
WRAP(sqlite3_prepare, HTALLY_SQLITE_PREPARE,
     (sqlite3 *db, const char *sql, int bytes, sqlite3_stmt **stmt,
      const char **tail),
     db, sql, bytes, stmt, tail)
WRAP(sqlite3_prepare_v2, HTALLY_SQLITE_PREPARE,
     (sqlite3 *db, const char *sql, int bytes, sqlite3_stmt **stmt,
      const char **tail),
     db, sql, bytes, stmt, tail)
WRAP(sqlite3_prepare_v3, HTALLY_SQLITE_PREPARE,
     (sqlite3 *db, const char *sql, int bytes, unsigned int flags,
      sqlite3_stmt **stmt, const char **tail),
     db, sql, bytes, flags, stmt, tail)
WRAP(sqlite3_step, HTALLY_SQLITE_STEP, (sqlite3_stmt *stmt), stmt)
/* clang-format on */

static int start(struct htally *tally, const struct htally_opts *opts)
{
	htally_sqlite_tuning.uncounted = opts->exact == HTALLY_SWITCH_OFF;
	htally_sqlite_tuning.poll = preload_poll;
	htally_sqlite_tuning.counters = preload_counters;
	return htally_sqlite_install(tally);
}

const struct preload_host preload_host = { .start = start };
