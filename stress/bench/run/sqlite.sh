#!/bin/bash
# SPDX-License-Identifier: MIT
# heaptally run, with exact counters, on a bulk load in the sqlite3 shell.
# shellcheck source=stress/bench/run/program.bash
. "${top_srcdir:?}/stress/bench/run/program.bash"

work() {
	"$@" sqlite3 -init /dev/null :memory: "
		create table t(id integer primary key, name text, size real);
		create index by_name on t(name);
		insert into t select value,
			printf('%x-%d', value * 2654435761 % 4294967296, value),
			value / 7.0 from generate_series(1, 300000)"
}

adapter() { work "${run[@]}" --host=sqlite; }

bench_have 'SQLite bulk load' sqlite3 || exit 0
measure 'SQLite bulk load' '<= 1.03'
# A shell with SQLite linked in would give the adapter nothing to count.
if [[ -e $top_builddir/heaptally-sqlite.so &&
	$(ldd "$(command -v sqlite3)") == *libsqlite3* ]]; then
	bench_together plain adapter
	bench_compare 'SQLite bulk load, --host=sqlite / plain, sharing a CPU' adapter plain
fi
