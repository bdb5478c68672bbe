// SPDX-License-Identifier: MIT
/* The SQLite adapter: installing it, and its safepoints. */
#include <errno.h>

#include "tests/export/record/scratch.h"
#include "tests/hosts/sqlite/common.h"

struct htally *adapter_start(struct fake_clock *clock, const char *options)
{
	struct htally *tally = fixture_new(clock, options);

	tap_require(!htally_sqlite_install(tally));
	tap_require(!sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 1));
	return tally;
}

void adapter_stop(struct htally *tally)
{
	tap_require(!sqlite3_shutdown());
	tap_require(!htally_sqlite_uninstall());
	htally_destroy(tally);
}

sqlite3 *db_open(const char *path)
{
	sqlite3 *db;

	tap_require(!htally_sqlite_open(
		path, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL));
	return db;
}

int64_t db_run(sqlite3 *db, const char *sql)
{
	int64_t value = 0;

	while (*sql) {
		sqlite3_stmt *stmt;
		int rc = htally_sqlite_prepare(db, sql, -1, &stmt, &sql);

		while (!rc || rc == SQLITE_ROW) {
			rc = htally_sqlite_step(stmt);
			if (rc == SQLITE_ROW)
				value = sqlite3_column_int64(stmt, 0);
		}
		if (rc != SQLITE_DONE)
			tap_bail("%s, before \"%s\"", sqlite3_errmsg(db), sql);
		sqlite3_finalize(stmt);
	}
	return value;
}

int64_t live(struct htally *tally, const char *space, const char *name)
{
	struct htally_row row;

	if (htally_snapshot_find(fixture_snapshot(tally), HTALLY_ROW_PURPOSE,
				 space, name, &row))
		return 0;
	return row.live;
}

static void test_install(void)
{
	struct htally *small = fixture_new(NULL, "max-purposes=6");
	struct htally *tally = fixture_new(NULL, "");
	sqlite3 *db;

	tap_eq(htally_sqlite_install(small), -ENOSPC, "too few purposes");
	tap_ok(!htally_sqlite_heap(), "a failed install leaves no handle");
	htally_destroy(small);
	db = db_open(":memory:");
	tap_eq(db_run(db, "SELECT 7"), 7, "the wrappers work uninstalled");
	sqlite3_close(db);

	tap_eq(htally_sqlite_install(tally), -EBUSY, "install comes too late");
	sqlite3_shutdown();
	tap_eq(htally_sqlite_install(tally), 0, "install after a shutdown");
	tap_eq(htally_sqlite_install(tally), -EALREADY, "install twice");
	sqlite3_initialize();
	tap_eq(htally_sqlite_uninstall(), -EBUSY, "uninstall comes too early");
	adapter_stop(tally);

	db = db_open(":memory:");
	tap_eq(db_run(db, "CREATE TABLE t AS SELECT 8; SELECT * FROM t"), 8,
	       "SQLite outlives the instance");
	sqlite3_close(db);
	sqlite3_shutdown();
}

static void sql_tick(sqlite3_context *call, int argc, sqlite3_value **argv)
{
	(void)argc;
	(void)argv;
	fake_clock_advance(sqlite3_user_data(call), MSEC);
}

static void keep_context(const struct htally_snapshot *snap, void *ctx,
			 void *arg)
{
	(void)snap;
	*(void **)arg = ctx;
}

static void test_safepoints(void)
{
	struct fake_clock clock = { 0 };
	struct htally *tally = adapter_start(&clock, "interval=1s");
	sqlite3 *db = db_open(":memory:");
	void *ctx = NULL;

	tap_require(!htally_callback_add(tally, 0, keep_context, &ctx, NULL));
	tap_require(!sqlite3_create_function(db, "tick", 0, SQLITE_UTF8, &clock,
					     sql_tick, NULL, NULL));
	db_run(db, SERIES(10500) "SELECT count(tick()) FROM n");
	tap_eq(fixture_stat(tally, HTALLY_STAT_SAMPLE), 10,
	       "a statement of 10.5 periods is sampled 10 times");
	tap_ok(ctx == db, "callbacks get the connection");
	fake_clock_advance(&clock, SEC);
	db_run(db, "SELECT 1");
	tap_eq(fixture_stat(tally, HTALLY_STAT_SAMPLE), 11,
	       "a short statement polls too");
	sqlite3_close(db);
	adapter_stop(tally);
}

int main(void)
{
	scratch_enter();
	test_install();
	test_safepoints();
	fixture_each_rseq(test_heap);
	fixture_each_rseq(test_pages);
	return tap_done();
}
