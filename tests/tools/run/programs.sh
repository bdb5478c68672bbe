#!/bin/bash
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016 # the programs expand these themselves
# Real programs behave under `heaptally run` as they do without it.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

# same NAME COMMAND...: by default, and sampling densely.
same() {
	local name=$1 want options
	shift
	try "$@"
	want="0/$out/$err"
	for options in exact=1 sample-bytes=1K,budget=off; do
		record -q -O $options -- "$@"
		is "$name, $options" "$status/$out/$err" "$want"
	done
	ok "$name allocated, and no class is negative" test "$(total 6)" -gt 50000 \
		-a -z "$(counters | awk '$1 == "purpose" && $4 < 0')"
	ok "$name has a profile" test "$(stacks_hold . allocated)" -gt 50000
}

have python3 && same python3 python3 -c '
import ctypes, hashlib, json, os, subprocess, threading
sums = {}
def work(n):
    sums[n] = hashlib.sha1(json.dumps(list(range(n * 9000))).encode()).hexdigest()
threads = [threading.Thread(target=work, args=(n,)) for n in range(4)]
[t.start() for t in threads]
[t.join() for t in threads]
if not os.fork():
    os._exit(len(bytearray(1 << 20)) >> 18)
print(sorted(sums.items()), os.wait()[1], subprocess.check_output(["echo", "x"]))
print(sorted(set(os.environ) - {"_"}))'

have perl && same perl perl -e '
my %h = map { $_ => "x" x ($_ % 500) } 1 .. 20000;
eval { die "caught\n" }; warn $@;
$0 = "a new title, over the environment" x 9;
print length(join "", values %h), `echo child`;
exec "perl", "-e", "print length(q(y) x 900000)"'

seq 150000 | rev >numbers
same sort sh -c 'exec sort --parallel=2 -S 20M numbers -o sorted'
is "sort sorted" "$(cksum <sorted)" "$(sort numbers | cksum)"

if have git; then
	export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
	git=(git -C repo -c user.name=test -c user.email=test@example.invalid)
	git init -q repo && head -n 5000 numbers >repo/a && "${git[@]}" add a
	record -q -- "${git[@]}" commit -qm first
	is "git commits" "$status/$out/$err" 0//
	sed -i 's/7/x/' repo/a
	same "git diff" "${git[@]}" diff --stat -p
	same "git gc" "${git[@]}" gc -q --aggressive
	ok "and the repository is sound" "${git[@]}" fsck --strict
fi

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
