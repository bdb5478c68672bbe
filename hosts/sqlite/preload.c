// SPDX-License-Identifier: MIT
/*
 * The adapter as a preload, for the sqlite3 shell and whatever else uses a
 * SQLite whose symbols are exported. The progress handler is the program's, so
 * we poll in sqlite3_step() and on the allocator's slow path.
 */
#include "hosts/preload/runtime.h"
#include "hosts/sqlite/adapter.h"

#define PROOF "sqlite3_config"

static _Thread_local struct htally_countdown countdown;

static void safepoint(void)
{
	if (preload_tally)
		htally_safepoint(preload_tally, &countdown, NULL);
}

/* A forked child is not recorded, but its blocks still need their trailers. */
static void thread_init(struct htally_thread *thread)
{
	if (preload_tally)
		preload_thread_init(thread);
	else
		htally_thread_init_bare(thread, htally_off());
}

/*
 * Each open allocates, unless sqlite3_config() has replaced our allocator. It
 * may do so after any shutdown, so each open is checked.
 */
static void check_opened(unsigned int calls_before)
{
	static bool reported;

	if (htally_sqlite_heap_calls() == calls_before &&
	    !__atomic_test_and_set(&reported, __ATOMIC_RELAXED))
		runtime_bypassed();
}

#define WRAP(name, use, parameters, ...)                                       \
	static int hook_##name parameters                                      \
	{                                                                      \
		struct htally_purpose *before = htally_sqlite_enter(use);      \
		const unsigned int calls =                                     \
			(use) == HTALLY_SQLITE_OPEN ?                          \
				htally_sqlite_heap_calls() :                   \
				0;                                             \
		const int rc = sqlite3_##name(__VA_ARGS__);                    \
                                                                               \
		htally_sqlite_current = before;                                \
		if ((use) == HTALLY_SQLITE_OPEN && rc == SQLITE_OK)            \
			check_opened(calls);                                   \
		safepoint();                                                   \
		return rc;                                                     \
	}

/* clang-format off */
WRAP(open, HTALLY_SQLITE_OPEN, (const char *path, sqlite3 **db), path, db)
WRAP(open16, HTALLY_SQLITE_OPEN, (const void *path, sqlite3 **db), path, db)
WRAP(open_v2, HTALLY_SQLITE_OPEN,
     (const char *path, sqlite3 **db, int flags, const char *vfs),
     path, db, flags, vfs)
WRAP(prepare, HTALLY_SQLITE_PREPARE,
     (sqlite3 *db, const char *sql, int bytes, sqlite3_stmt **stmt,
      const char **tail),
     db, sql, bytes, stmt, tail)
WRAP(prepare_v2, HTALLY_SQLITE_PREPARE,
     (sqlite3 *db, const char *sql, int bytes, sqlite3_stmt **stmt,
      const char **tail),
     db, sql, bytes, stmt, tail)
WRAP(prepare_v3, HTALLY_SQLITE_PREPARE,
     (sqlite3 *db, const char *sql, int bytes, unsigned int flags,
      sqlite3_stmt **stmt, const char **tail),
     db, sql, bytes, flags, stmt, tail)
WRAP(step, HTALLY_SQLITE_STEP, (sqlite3_stmt *stmt), stmt)

#define HOOK(name) { "sqlite3_" #name, hook_##name }
static const struct hook hooks[] = {
	HOOK(open), HOOK(open16), HOOK(open_v2),
	HOOK(prepare), HOOK(prepare_v2), HOOK(prepare_v3),
	HOOK(step),
};
/* clang-format on */

/* Other databases imitate a part of SQLite's API. */
static bool is_whole(const struct module *copy)
{
	return module_symbol(copy, "sqlite3_memory_used");
}

static bool adopt(const struct module *copy)
{
	if (!is_whole(copy) || !runtime_import(copy, "sqlite3_") ||
	    !htally_sqlite_is_idle())
		return false;
	htally_sqlite_heap_wrap();
	htally_sqlite_pages_wrap();
	/* Without the hooks all is counted, but with no purpose. */
	runtime_hook(copy, hooks, sizeof(hooks) / sizeof(*hooks));
	return true;
}

static int start(struct htally *tally, const struct htally_opts *opts)
{
	struct module copy;
	int err;

	htally_sqlite_tuning.uncounted = opts->exact == HTALLY_SWITCH_OFF;
	htally_sqlite_tuning.poll = preload_poll;
	htally_sqlite_tuning.counters = preload_counters;
	htally_sqlite_tuning.thread_init = thread_init;
	err = htally_sqlite_heap_register(tally);
	if (!err)
		err = htally_sqlite_pages_register(tally);
	if (err)
		return err;
	runtime_watch(tally, PROOF, adopt);
	if (runtime_find(&copy, PROOF) && !adopt(&copy))
		runtime_missed();
	return 0;
}

const struct preload_host preload_host = { .start = start };
