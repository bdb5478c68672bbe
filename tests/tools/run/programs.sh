#!/bin/bash
# SPDX-License-Identifier: MIT
# Real programs' recordings, against their own figures.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

if have redis-server redis-cli python3; then
	port=$(python3 -c 'import socket; s = socket.socket()
s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
	printf '%s\n' "bind 127.0.0.1" "port $port" "dir $tmp" 'save ""' \
		"requirepass ${tmp##*/}" "enable-debug-command local" >redis.conf
	redis() { REDISCLI_AUTH=${tmp##*/} redis-cli -h 127.0.0.1 -p "$port" "$@"; }
	launch -o r.htr -- redis-server redis.conf
	while read -r -t 60 -u "$from" reply && [[ $reply != *Ready* ]]; do :; done
	ok "redis starts" test -n "$reply" || tap_done
	redis debug populate 100000 key 200 >/dev/null
	is "redis serves" "$(redis set a b) $(redis get a) $(redis dbsize)" "OK b 100001"
	used=$(redis info memory | sed -n 's/^used_memory:\([0-9]*\).*/\1/p')
	between "live bytes are within 2% of its used_memory" \
		$((100 * $(total 4) / used)) 98 101
	redis bgsave >/dev/null
	ok "its forked child saves" await test -s dump.rdb
	kill -TERM "$pid"
	land
	like "SIGTERM shuts it down in good order" "$status $(tail -n 1 <<<"$out")" "^0 .*bye"
	like "and the holder is zmalloc's caller" "$err" "MiB .* _?sdsnewlen"
fi

if [[ ! -e $top_builddir/heaptally-sqlite.so ]]; then
	skip "not installed: libsqlite3-dev"
elif ! have sqlite3; then
	:
elif [[ $(ldd "$(command -v sqlite3)") != *libsqlite3* ]]; then
	skip "this sqlite3 shell has SQLite linked in"
else
	sql=("create table t(a, b)" "create index i on t(b)"
		"insert into t select value, zeroblob(500) from generate_series(1, 8000)"
		"select count(*), sum(length(b)) from t")
	try sqlite3 -init /dev/null :memory: "${sql[@]}"
	want=$out
	record --host=sqlite -- env sqlite3 -init /dev/null :memory: "${sql[@]}"
	is "the sqlite3 shell answers as ever" "$status $out" "0 $want"
	is "and frees all that it took" "$(total 4)" 0

	launch --host=sqlite -o r.htr -O sample-bytes=all -- sqlite3 -init /dev/null -cmd ".print ready" :memory:
	printf '%s;\n' "${sql[@]}" >&"$feed"
	printf '.stats\n.print done\n' >&"$feed"
	while read -r -t 60 -u "$from" reply && [[ $reply != "done" ]]; do
		[[ $reply != "Memory Used:"* ]] || read -r _ _ used _ <<<"$reply"
	done
	is "its counters equal SQLite's own figure" "$(total 4)" "$used"
	is "and so does its profile" "$(stacks_hold .)" "$used"
	like "its pages live in its heap" "$(counters)" '^inside +pages-4096 heap memory-cache$'
	ok "pages and statements have purposes" test \
		"$(live memory-cache "$(counters)")" -gt 8000000 -a \
		"$(live open "$(counters)")" -gt 0 -a \
		"$(live prepare "$(counters)")" -gt 0
	land

	record --host=sqlite -O exact=0,seed=1,budget=off -- sqlite3 -init /dev/null :memory: "${sql[@]}"
	ok "exact=0 only samples" test "$(total 6)" = 0 -a "$(stacks_hold . peak)" -gt 0
	record --host=sqlite -- true
	like "a program with no SQLite is told of" "$err" "nothing was counted.*libsqlite3"
fi

tap_done
