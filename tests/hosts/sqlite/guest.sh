#!/bin/bash
# SPDX-License-Identifier: MIT
# What a program can see of SQLite's allocator under the preload.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

if [[ ! -f $top_builddir/heaptally-sqlite.so ]]; then
	skip "not installed: libsqlite3-dev"
	tap_done
fi
read -ra flags < <(pkg-config --cflags --libs sqlite3)

compile program '#include <pthread.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
static void *take(int size) { long *block = malloc(size + 8); *block = size; return block + 1; }
static void give(void *block) { free((long *)block - 1); }
static void *resize(void *old, int size) {
	long *block = realloc((long *)old - 1, size + 8);
	*block = size;
	return block + 1;
}
static int size_of(void *block) { return ((long *)block)[-1]; }
static int round_up(int size) { return (size + 7) & ~7; }
static int begin(void *arg) { return 0; }
static void end(void *arg) {}
static void *query(void *arg) {
	sqlite3 *db;
	printf("%d", sqlite3_open(":memory:", &db));
	printf(" %d\n", sqlite3_exec(db, "create table t as select randomblob(4000000)", 0, 0, 0));
	return NULL;
}
int main(int argc, char **argv) {
	pthread_t thread;
	int status;
	sqlite3 *db;
	if (*argv[1] == *"later") {
		sqlite3_open(":memory:", &db);
		sqlite3_close(db);
		sqlite3_shutdown();
	}
	if (strchr("olw", *argv[1]))
		sqlite3_config(SQLITE_CONFIG_MALLOC, &(sqlite3_mem_methods){
			take, give, resize, size_of, round_up, begin, end });
	if (*argv[1] == *"wide")
		return sqlite3_open16(u":memory:", &db);
	if (*argv[1] == *"later")
		return !!query(NULL);
	if (*argv[1] == *"blocks") {
		int count, most;
		query(NULL);
		sqlite3_status(SQLITE_STATUS_MALLOC_COUNT, &count, &most, 0);
		return printf("%d\n", count) < 0;
	}
	if (*argv[1] == *"fork" && fork())
		return wait(&status) < 0 || status;
	printf("%d\n", (int)((size_t)sqlite3_malloc(100) % 16));
	return pthread_create(&thread, NULL, query, NULL) || pthread_join(thread, NULL);
}' "${flags[@]}" -pthread

same() {
	try ./program "$2"
	local alone=0/$out
	record --host=sqlite -- ./program "$2"
	is "$1" "$status/$out" "$alone"
}

same "blocks keep their alignment" plain
ok "and are counted" test "$(total 4)" -gt 4000000
same "a forked child starts a thread" fork
same "SQLite counts no block of ours" blocks
# At once; after a shutdown; and before an open in UTF-16.
for way in own later wide; do
	same "$way: a program sets an allocator of its own" $way
	like "$way: which is given as the cause" "$err" "the program replaced"
done
tap_done
