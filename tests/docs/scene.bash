# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # shares variables with commands.sh
# What the manual's commands find around them: a folder like the build's, the
# files that they name, and a path that holds only the programs listed here.
# So a new command that could change the machine fails, and does not run.

bin=$tmp/bin
stock=$tmp/stock
collector=$top_builddir/examples/collector/collector
# On a busy machine the budget would thin the samples, down to no live one.
sampled=sample-bytes=16K,seed=1,budget=off
optional=(c++ jq guile lua5.4 sqlite3 python3 java javac flamegraph.pl pprof)

# stand_in NAME: a script from standard input, which sees the whole path.
stand_in() {
	rm -f "$bin/$1"
	{ printf '#!%s\nPATH=%q\n' "$BASH" "$PATH" && cat; } >"$bin/$1"
	chmod +x "$bin/$1"
}

stock_programs() {
	local program path
	mkdir "$bin"
	for program in awk cat cp cut grep head ls pkg-config sort tail wc \
		jq guile lua5.4 sqlite3 python3 java javac; do
		path=$(type -P "$program") && ln -s "$path" "$bin/$program"
	done
	# One that the Python host was built for.
	read -r program _ < <(sed -n 's/^PYTHON_FOUND = //p' "$top_builddir/Makefile")
	[[ ! $program ]] || stand_in python3 <<<"exec '$program' \"\$@\""
	for path in "$top_builddir/tests/tools/profile/pprof" "$(type -P pprof)"; do
		[[ ! -x $path ]] || ln -sf "$path" "$bin/pprof"
	done
	for path in /usr/share/perl5/Devel/NYTProf/flamegraph.pl "$(type -P flamegraph.pl)"; do
		[[ ! -f $path ]] || stand_in flamegraph.pl <<<"exec perl '$path' \"\$@\""
	done
	stand_in cc <<<"exec ${CC:-cc} ${CFLAGS:-} ${LDFLAGS:-} \"\$@\""
	stand_in mail <<<'grep . >/dev/null'
	stand_in app <<<"exec '$top_builddir/examples/leak' 1000"
	# Samples repeat, a loop ends, and no failure hides in a pipe or a list.
	stand_in heaptally <<-EOF
		command=('$top_builddir/heaptally')
		[[ \$1 != run ]] || set -- run -O seed=1,budget=off "\${@:2}"
		[[ \$* != *--every* && \$* != *--count* ]] || command=(timeout 1 "\${command[@]}")
		"\${command[@]}" "\$@"
		status=\$?
		[[ \$status != 124 ]] || exit 0
		[[ \$1\$status != check3 ]] || exit 3
		((status == 0 || status > 128)) || echo "heaptally \$*: status \$status" >>'$tmp/failed'
		exit \$status
	EOF
}

stock_files() {
	local heaptally=$top_builddir/heaptally name
	mkdir "$stock" "$tmp/home"
	ln -s "$prefix" "$tmp/home/.local"
	"$collector" -t 1 -n 5000 -O "record=$stock/app.htr,$sampled,census=exit" >/dev/null
	"$heaptally" export -f julia -o "$stock/profile.json" "$stock/app.htr"
	"$heaptally" export -o "$stock/heap.pb.gz" "$stock/app.htr"
	for name in before after crash; do ln "$stock/app.htr" "$stock/$name.htr"; done
	for name in web1 web2 web3 before after; do ln "$stock/heap.pb.gz" "$stock/$name.pb.gz"; done
	for name in program plugin runtime; do cp "$top_srcdir/examples/start.c" "$stock/$name.c"; done
	cp "$bin/app" "$stock/my-program"
	echo 'kept = string.rep("x", 1 << 22)' >"$stock/script.lua"
	echo 'select 1;' >"$stock/q.sql"
} 2>/dev/null

# set_scene PAGE-BLOCKS: makes $scene, with the stock that the page names.
set_scene() {
	local file
	rm -rf "$tmp/tree"
	scene=$tmp/tree/build
	mkdir -p "$scene"
	ln -s "$top_srcdir"/{examples,contrib} "$tmp/tree"
	ln -s "$top_builddir"/{examples,sqlite-demo} "$bin/heaptally" "$scene"
	for file in "$stock"/*; do
		! grep -qsF "${file##*/}" "$1"/*.{sh,console} || cp "$file" "$scene"
	done
	for file in "$1"/*.lua; do
		cp "$file" "$scene/script.lua"
	done 2>/dev/null
	for file in "$1"/*.python; do
		cp "$file" "$scene/app.py"
	done 2>/dev/null
	for file in "$1"/*.java; do
		cp "$file" "$scene/$(sed -n 's/^\(public \)\?class \(\w*\).*/\2/p' "$file").java"
	done 2>/dev/null
	export HEAPTALLY_DIR=$tmp/tree/hosts
	mkdir -m 700 "$HEAPTALLY_DIR"
}

has_history() { "$top_builddir/heaptally" cat "$1" 2>&1 | grep -q '^gc  *collections [1-9]'; }

# start_host: the live host that the manual calls 4242.
start_host() {
	"$collector" -t 1 -n 1000000000 -O "record=auto,$sampled" >/dev/null &
	host=$!
	tap_pids=("$host")
	await has_history "$host"
}

stop_host() {
	[[ ${host:-} ]] || return 0
	kill -KILL "$host"
	wait "$host" 2>/dev/null
	host=
	tap_pids=()
}
