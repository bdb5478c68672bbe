// SPDX-License-Identifier: MIT
/* Heap purposes add up to exactly what sqlite3_status() says. */
#include <heaptally/profile.h>
#include <string.h>

#include "tests/export/record/scratch.h"
#include "tests/hosts/sqlite/common.h"
#include "tests/lib/rng.h"
#include "tests/lib/threads.h"

#define THREADS 4
#define ROUNDS 60

struct audit {
	struct htally *tally;
	int points;
	int wrong;
};

/* No other thread may be in SQLite. */
static void audit(struct audit *a)
{
	const struct htally_snapshot *snap = fixture_snapshot(a->tally);
	sqlite3_int64 used, count, peak;
	struct htally_row row = { 0 };
	int64_t bytes = 0, blocks = 0, headers = 0;
	bool negative = false;

	while (htally_snapshot_next(snap, &row)) {
		negative |= row.live < 0;
		if (strcmp(row.space, "heap") != 0)
			continue;
		if (row.kind == HTALLY_ROW_MAPPED) {
			headers = row.unaccounted;
			continue;
		}
		bytes += row.live;
		blocks += row.added_calls - row.removed_calls;
	}
	sqlite3_status64(SQLITE_STATUS_MEMORY_USED, &used, &peak, 0);
	sqlite3_status64(SQLITE_STATUS_MALLOC_COUNT, &count, &peak, 0);
	a->points++;
	if ((bytes != used || blocks != count || headers != 8 * count ||
	     negative) &&
	    !a->wrong++)
		tap_diag("SQLite has %lld bytes in %lld blocks; we have\n%s",
			 used, count,
			 fixture_text(a->tally, HTALLY_FORMAT_TEXT));
}

static int audit_progress(void *arg)
{
	audit(arg);
	return 0;
}

static void audit_done(struct audit *a, int least, const char *what)
{
	audit(a);
	tap_ok(!a->wrong && a->points >= least,
	       "%s: bytes and blocks differ at %d of %d points", what, a->wrong,
	       a->points);
	a->points = a->wrong = 0;
}

static void run_random(sqlite3 *db, struct rng *rng)
{
	static const char *const statements[] = {
		"INSERT INTO t " SERIES(300) "SELECT i, printf('%*d', i, i) "
					     "FROM n",
		"DELETE FROM t WHERE a % 3 = 0",
		"UPDATE t SET b = b || a WHERE a % 7 = 0",
		"SELECT length(group_concat(b)) FROM t",
		"SELECT a FROM t ORDER BY b DESC",
		"SELECT count(DISTINCT b) FROM t",
		"CREATE INDEX i ON t(b); DROP INDEX i",
		"SAVEPOINT s; DELETE FROM t; ROLLBACK TO s; RELEASE s",
		("ATTACH ':memory:' AS m; CREATE TABLE m.u AS SELECT * FROM t;"
		 "DETACH m"),
		"PRAGMA shrink_memory",
		"VACUUM",
	};

	db_run(db, statements[rng_below(rng, COUNT_OF(statements))]);
}

static void test_one_thread(struct audit *a)
{
	struct rng rng = rng_new(0);
	sqlite3 *db = db_open("");

	sqlite3_progress_handler(db, 200, audit_progress, a);
	db_run(db, "PRAGMA cache_size = 30; CREATE TABLE t(a, b)");
	for (int i = 0; i < 150; i++) {
		run_random(db, &rng);
		audit(a);
	}
	sqlite3_close(db);
	audit_done(a, 300, "random SQL");
}

static void test_resize_and_failure(struct audit *a)
{
	static const int sizes[] = { 1, 1000, 100, 101, 1 << 20, 8, 0 };
	sqlite3 *db = db_open(":memory:");
	void *block = NULL;

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		block = sqlite3_realloc(block, sizes[i]);
		tap_require(sqlite3_msize(block) >= (uint64_t)sizes[i]);
		if (block)
			memset(block, 0xff, sqlite3_msize(block));
		audit(a);
	}
	sqlite3_hard_heap_limit64(sqlite3_memory_used() + 200000);
	tap_eq(sqlite3_exec(db, "CREATE TABLE t AS SELECT zeroblob(1000000)",
			    NULL, NULL, NULL),
	       SQLITE_NOMEM, "SQLite's heap limit still holds");
	sqlite3_hard_heap_limit64(0);
	sqlite3_soft_heap_limit64(0);
	audit(a);
	sqlite3_close(db);
	audit_done(a, 9, "resizes and a full heap");
}

struct crew {
	pthread_barrier_t barrier;
	uint64_t next_id;
	void *handed_over;
};

static void *crew_member(void *arg)
{
	struct crew *crew = arg;
	struct rng rng = rng_new(shared_add(&crew->next_id, 1));
	sqlite3 *db = db_open(rng.state % 2 ? "" : ":memory:");

	db_run(db, "CREATE TABLE t(a, b)");
	for (int i = 0; i < ROUNDS; i++) {
		void *block = sqlite3_malloc(1 + rng_below(&rng, 5000));

		run_random(db, &rng);
		sqlite3_free(__atomic_exchange_n(&crew->handed_over, block,
						 __ATOMIC_SEQ_CST));
		pthread_barrier_wait(&crew->barrier);
		pthread_barrier_wait(&crew->barrier);
	}
	sqlite3_close(db);
	return NULL;
}

static void test_threads(struct audit *a)
{
	struct crew crew = { .next_id = 0 };
	struct team team;

	pthread_barrier_init(&crew.barrier, NULL, THREADS + 1);
	team = team_start(THREADS, crew_member, &crew);
	for (int i = 0; i < ROUNDS; i++) {
		pthread_barrier_wait(&crew.barrier);
		audit(a);
		pthread_barrier_wait(&crew.barrier);
	}
	team_join(&team);
	pthread_barrier_destroy(&crew.barrier);
	sqlite3_free(crew.handed_over);
	audit_done(a, ROUNDS, "four threads");
}

static void test_purposes(struct htally *tally)
{
	struct htally_purpose *own =
		fixture_purpose(htally_sqlite_heap(), "own");
	sqlite3 *db = db_open(":memory:");
	sqlite3_stmt *stmt;
	int64_t before;
	void *block;

	tap_ok(live(tally, "heap", "open") > 0, "a connection is \"open\"");
	/* A small statement would fit in the connection's own buffer. */
	tap_require(
		!sqlite3_db_config(db, SQLITE_DBCONFIG_LOOKASIDE, NULL, 0, 0));
	htally_sqlite_prepare(db, "SELECT randomblob(500000)", -1, &stmt, NULL);
	tap_ok(live(tally, "heap", "prepare") > 0,
	       "a statement is \"prepare\"");
	htally_sqlite_step(stmt);
	tap_ok(live(tally, "heap", "step") >= 500000, "a value is \"step\"");
	sqlite3_finalize(stmt);
	tap_eq(live(tally, "heap", "step"), 0, "and is freed as that");

	before = live(tally, "heap", "unknown");
	block = sqlite3_malloc(1000);
	tap_eq(live(tally, "heap", "unknown") - before, sqlite3_msize(block),
	       "the rest is \"unknown\"");
	sqlite3_free(block);

	htally_sqlite_charge(own);
	block = sqlite3_malloc(1000);
	tap_ok(htally_sqlite_charge(NULL) == own, "charge returns the last");
	block = sqlite3_realloc(block, 9000);
	tap_eq(live(tally, "heap", "own"), sqlite3_msize(block),
	       "a block keeps the embedder's purpose as it grows");
	sqlite3_free(block);

	htally_sqlite_charge(own);
	db_run(db, "CREATE TABLE t AS SELECT zeroblob(1000000)");
	htally_sqlite_charge(NULL);
	tap_ok(live(tally, "heap", "memory-cache") >= 1000000 &&
		       !live(tally, "heap", "step"),
	       "that purpose overrides \"step\", but not the page cache");
	sqlite3_close(db);
}

static double sampled_bytes(enum htally_view view)
{
	struct htally_recording *recording = load("grown.htr");
	const struct htally_site *site;
	double bytes = 0;

	for (size_t i = 0; (site = htally_recording_site(recording, i)); i++)
		if (!strcmp(site->purpose, "buffer"))
			bytes += site->bytes[view].value;
	htally_recording_close(recording);
	return bytes;
}

static void test_growing_buffer(void)
{
	struct htally *tally =
		adapter_start(NULL, "sample-bytes=all,record=grown.htr");
	struct htally_purpose *buffer =
		fixture_purpose(htally_sqlite_heap(), "buffer");
	struct htally_row row;
	void *block = NULL;

	/* This thread may still be counting down for an earlier instance. */
	sqlite3_free(sqlite3_malloc(HTALLY_SAMPLE_DELAY));
	htally_sqlite_charge(buffer);
	for (int size = 4096; size <= 1 << 20; size += 4096)
		block = sqlite3_realloc(block, size);
	block = sqlite3_realloc(block, 5000);
	block = sqlite3_realloc(block, 9000);
	htally_sqlite_charge(NULL);
	row = fixture_row(tally, buffer);
	tap_eq((int64_t)sampled_bytes(HTALLY_VIEW_ALLOCATED), row.added,
	       "a buffer's samples have allocated what its counter has");
	tap_eq((int64_t)sampled_bytes(HTALLY_VIEW_LIVE), sqlite3_msize(block),
	       "and hold its last size");
	sqlite3_free(block);
	adapter_stop(tally);
}

void test_heap(void)
{
	struct audit a = { .tally = adapter_start(NULL, "interval=1ms") };

	test_purposes(a.tally);
	test_one_thread(&a);
	test_resize_and_failure(&a);
	test_threads(&a);
	sqlite3_shutdown();
	audit_done(&a, 1, "after shutdown");
	adapter_stop(a.tally);
	test_growing_buffer();
}
