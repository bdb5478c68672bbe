/* SPDX-License-Identifier: MIT */
/* What the parts of the SQLite adapter's test share. */
#ifndef TESTS_HOSTS_SQLITE_COMMON_H
#define TESTS_HOSTS_SQLITE_COMMON_H

#include <heaptally/sqlite.h>

#include "tests/lib/fixture.h"

#define SERIES(n)                                                              \
	"WITH RECURSIVE n(i) AS "                                              \
	"(SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < " #n ") "

struct htally *adapter_start(struct fake_clock *clock, const char *options);
void adapter_stop(struct htally *tally);

sqlite3 *db_open(const char *path);
/* Runs all the statements, and returns the last value that they gave. */
int64_t db_run(sqlite3 *db, const char *sql);

/* What a purpose holds now; 0 if there is no such purpose. */
int64_t live(struct htally *tally, const char *space, const char *name);

void test_heap(void);
void test_pages(void);

#endif
