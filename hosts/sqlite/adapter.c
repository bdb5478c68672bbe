// SPDX-License-Identifier: MIT
/* Installing the adapter, its safepoints, and the calls that name a purpose. */
#include "hosts/sqlite/adapter.h"

#include <errno.h>

static struct htally *instance;

int htally_sqlite_install(struct htally *tally)
{
	int err;

	if (!tally)
		return -EINVAL;
	if (instance)
		return -EALREADY;
	if (!htally_sqlite_is_idle())
		return -EBUSY;
	err = htally_sqlite_heap_register(tally);
	if (!err)
		err = htally_sqlite_pages_register(tally);
	if (err) {
		htally_sqlite_heap_forget();
		return err;
	}
	htally_sqlite_heap_wrap();
	htally_sqlite_pages_wrap();
	instance = tally;
	return 0;
}

int htally_sqlite_uninstall(void)
{
	if (!instance)
		return 0;
	if (!htally_sqlite_is_idle())
		return -EBUSY;
	htally_sqlite_pages_unwrap();
	htally_sqlite_heap_unwrap();
	htally_sqlite_heap_forget();
	instance = NULL;
	return 0;
}

/*
 * With the address of a protected function, ld before 2.40 makes no shared
 * object.
 */
static int progress(void *ctx)
{
	if (instance)
		htally_poll(instance, ctx);
	return 0;
}

int htally_sqlite_progress(void *ctx)
{
	return progress(ctx);
}

int htally_sqlite_open(const char *path, sqlite3 **db, int flags,
		       const char *vfs)
{
	struct htally_purpose *before = htally_sqlite_enter(HTALLY_SQLITE_OPEN);
	const int rc = sqlite3_open_v2(path, db, flags, vfs);

	htally_sqlite_current = before;
	if (rc == SQLITE_OK)
		sqlite3_progress_handler(*db, HTALLY_SQLITE_PROGRESS_OPS,
					 progress, *db);
	return rc;
}

int htally_sqlite_prepare(sqlite3 *db, const char *sql, int bytes,
			  sqlite3_stmt **stmt, const char **tail)
{
	struct htally_purpose *before =
		htally_sqlite_enter(HTALLY_SQLITE_PREPARE);
	const int rc = sqlite3_prepare_v2(db, sql, bytes, stmt, tail);

	htally_sqlite_current = before;
	return rc;
}

int htally_sqlite_step(sqlite3_stmt *stmt)
{
	struct htally_purpose *before;
	int rc;

	progress(sqlite3_db_handle(stmt));
	before = htally_sqlite_enter(HTALLY_SQLITE_STEP);
	rc = sqlite3_step(stmt);
	htally_sqlite_current = before;
	return rc;
}
