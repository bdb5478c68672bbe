// SPDX-License-Identifier: MIT
/* Pages, against figures that don't come from the cache's own count. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/hosts/sqlite/common.h"

#define FILL "INSERT INTO t " SERIES(2000) "SELECT zeroblob(300) FROM n"
#define CREATE_AND_FILL "CREATE TABLE t(a);" FILL
#define SCAN "SELECT sum(length(a)) FROM t"

static void test_file(struct htally *tally)
{
	char path[] = "/tmp/heaptally-pages-XXXXXX";
	const int fd = mkstemp(path);
	int misses, peak;
	struct stat st;
	sqlite3 *db;

	tap_require(fd >= 0);
	db = db_open(path);
	db_run(db, "PRAGMA page_size = 4096; PRAGMA synchronous = 0");
	db_run(db, CREATE_AND_FILL);
	sqlite3_close(db);
	tap_eq(live(tally, "pages-4096", "file"), 0, "closing frees all pages");

	db = db_open(path);
	db_run(db, "PRAGMA mmap_size = 0; PRAGMA cache_size = 1000;" SCAN);
	tap_require(!fstat(fd, &st) && st.st_size > 100000);
	tap_eq(live(tally, "pages-4096", "file"), st.st_size / 4096,
	       "a scan caches as many pages as the file has");
	sqlite3_db_status(db, SQLITE_DBSTATUS_CACHE_MISS, &misses, &peak, 0);
	tap_eq(live(tally, "pages-4096", "file"), misses,
	       "and as many as the pager read");
	tap_ok(live(tally, "heap", "file-cache") >= st.st_size,
	       "their bytes are \"file-cache\"");
	db_run(db, "PRAGMA cache_size = 20");
	tap_eq(live(tally, "pages-4096", "file"), 20, "a lower limit evicts");
	db_run(db, SCAN);
	tap_eq(live(tally, "pages-4096", "file"), 20, "recycling adds none");
	sqlite3_db_release_memory(db);
	tap_eq(live(tally, "pages-4096", "file"), 0, "releasing frees all");
	sqlite3_close(db);
	close(fd);
	unlink(path);
}

static void test_memory(struct htally *tally)
{
	static const char *const steps[] = {
		CREATE_AND_FILL,
		"BEGIN;" FILL,
		"ROLLBACK",
		"CREATE TABLE u AS SELECT * FROM t",
		/* Auto-vacuum moves pages down, and cuts the database. */
		"DROP TABLE t",
	};
	sqlite3 *db = db_open(":memory:");

	db_run(db, "PRAGMA page_size = 1024; PRAGMA auto_vacuum = FULL");
	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		db_run(db, steps[i]);
		tap_eq(live(tally, "pages-1024", "memory"),
		       db_run(db, "PRAGMA page_count"),
		       "an in-memory database holds its page count: %.14s",
		       steps[i]);
	}
	tap_eq(live(tally, "pages-4096", "memory"), 0,
	       "another page size is another space");
	sqlite3_close(db);
	tap_eq(live(tally, "pages-1024", "memory"), 0, "closing frees them");
}

static void test_no_room_for_a_space(void)
{
	struct htally *tally = adapter_start(NULL, "max-spaces=2");
	sqlite3 *db = db_open(":memory:");
	struct htally_row row;

	db_run(db, "PRAGMA page_size = 512;" CREATE_AND_FILL);
	tap_require(!htally_snapshot_find(fixture_snapshot(tally),
					  HTALLY_ROW_GAUGE, NULL,
					  "uncounted-caches", &row));
	tap_eq(row.live, 1, "a cache with no room for its space is reported");
	tap_eq(db_run(db, SCAN), 600000, "and still works");
	sqlite3_close(db);
	adapter_stop(tally);
}

void test_pages(void)
{
	struct htally *tally = adapter_start(NULL, "");

	test_file(tally);
	test_memory(tally);
	adapter_stop(tally);
	test_no_room_for_a_space();
}
