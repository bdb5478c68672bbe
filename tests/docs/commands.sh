#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs the manual's sh and console blocks, a page at a time, in scene.bash's
# surroundings. Each command must succeed, and print what a console block
# shows. not-run.txt lists the exceptions. Arguments pick pages.
# shellcheck source=tests/install/prefix.bash
. "${top_srcdir:?}/tests/install/prefix.bash"
# shellcheck source=tests/docs/manual.bash
. "$top_srcdir/tests/docs/manual.bash"
# shellcheck source=tests/docs/scene.bash
. "$top_srcdir/tests/docs/scene.bash"

here=$top_srcdir/tests/docs
not_run=$(grep -v '^#' "$here/not-run.txt" | cut -f1 | paste -sd'|')

# localise: gives placeholders their values, and keeps files in the scene.
localise() {
	sed -E "s,\b4242\b,${host:-0},g
		s,/usr/local/lib/heaptally/,$top_builddir/,g
		s,([ =])/(var|run|srv|tmp)/([^ ]*/)?,\1./,g
		s,-http=[^ ]*,-top,"
}

# Sleeping is waiting for a host to start, and nothing outlives its block.
prelude() {
	cat <<-'EOF'
		sleep() { until [[ $(heaptally list) == *" live "* ]]; do ((SECONDS < 60)) || return; done; }
		trap 'for job in $(jobs -pr); do kill "$job"; done' EXIT
	EOF
}

# script BLOCK: its commands. Those of a console block print to $tmp/N.printed,
# and what the page shows for them goes to $tmp/N.shown.
script() {
	sed -e ':a' -e '/\\$/ { N; s/\\\n//; ba; }' "$1" |
		NOT_RUN=$not_run awk -v console="$([[ $1 == *.console ]] && echo 1)" -v to="$tmp" '
		!console { if ($0 !~ ENVIRON["NOT_RUN"]) print; next }
		!sub(/^\$ /, "") { if (shown) print >shown; next }
		$0 ~ ENVIRON["NOT_RUN"] { shown = ""; next }
		{
			shown = to "/" NR ".shown"
			printf "" >shown
			print "{ " $0 "\n} >\"$printed/" NR ".printed\" 2>&1"
		}' | localise
}

# play BLOCK: runs it, and prints what is wrong. An sh block stops at any
# failure; in a console block the output tells.
play() {
	local shown flags=(-e -o pipefail) status=0
	rm -f "$tmp"/{*.shown,*.printed,failed}
	{ prelude && script "$1"; } >"$tmp/script"
	! grep -q -- --every "$1" || echo wait >>"$tmp/script"
	[[ $1 == *.sh ]] || flags=()
	(cd "$scene" && printed=$tmp PATH=$bin HOME=$tmp/home LC_ALL=C.UTF-8 \
		"$BASH" "${flags[@]}" "$tmp/script" </dev/null >/dev/null) || status=1
	for shown in "$tmp"/*.shown; do
		[[ -f $shown ]] || continue
		awk -f "$here/shape.awk" "$shown" "${shown%.*}.printed" &&
			! grep 'command not found' "${shown%.*}.printed" && continue
		head -n 30 "${shown%.*}.printed"
		status=1
	done
	! grep -s . "$tmp/failed" && return "$status"
}

# lacks BLOCK: skips if it needs what this machine or build is without.
lacks() {
	local name
	[[ ${CFLAGS:-} == *-fsanitize=* ]] && grep -qE 'heaptally run|LD_PRELOAD|\b(long|packed|pinned|thin)\.htr' "$1" &&
		skip "a sanitizer's runtime must come first, and so must a preload" && return
	for name in "${optional[@]}"; do
		grep -qE "(^|[|&$] |-- | {2})${name/c++/c[+][+]} " "$1" && [[ ! -e $bin/$name ]] &&
			skip "not installed: $name" && return
	done
	for name in boehm jvm lua python sqlite; do
		grep -qE -- "--host=$name|/$name-demo" "$1" && [[ ! -e $top_builddir/heaptally-$name.so ]] &&
			skip "not installed: what the $name host needs" && return
	done
	grep -qE 'heaptally pages|format=julia' "$1" && [[ ! -e $stock/profile.json ]] &&
		skip "the census is configured out"
}

# figure RECORDING LABEL: the first number on that line of its page report.
figure() { "$top_builddir/heaptally" pages "$scene/$1" 2>&1 | awk -v label="$2" '$1 == label { print $2 }'; }

# What the walk-throughs conclude from figures, which play lets differ.
conclusions() {
	case $1 in
	docs/leak.md)
		[[ ! -e $scene/long.htr ]] || like "$1: one request in ten leaked" \
			"$("$bin/heaptally" diff --from=0 "$scene/long.htr" 2>&1)" '512-1K .* \+100000000 '
		[[ ! -e $scene/long.htr ]] || like "$1: and explain leads with it" \
			"$("$bin/heaptally" explain "$scene/long.htr" | head -n 1)" ' read_request .leak.c:18'
		;;
	docs/oom.md)
		like "$1: hash tables held three quarters" \
			"$("$bin/heaptally" cat "$scene/db.htr" 2>&1)" 'hash-tables +100663296 +75 '
		;;
	docs/fragmentation.md)
		[[ ! -e $scene/trim.htr ]] || is "$1: the waste goes in step 3, and what is kept in step 4" \
			"$(for name in pinned first trim; do
				"$bin/heaptally" explain --account "$scene/$name.htr" 2>&1 |
					awk '$2 == "MiB" && $1 > 50 && /waste|kept/ { n++ } END { print n + 0 }'
			done | xargs)" "2 1 0"
		[[ ! -e $scene/packed.htr ]] || ok "$1: copying frees nine pages in ten" \
			test "$(figure thin.htr Total:)" -gt $((10 * $(figure packed.htr Total:)))
		;;
	esac
}

promql() {
	sed 's/#.*//' "$1" | awk 'BEGIN { print "groups:\n- name: manual\n  rules:" }
		NF { print "  - record: r" NR "\n    expr: " $0 }' >"$tmp/rules.yml"
	promtool check rules "$tmp/rules.yml"
}

blocks "$top_srcdir" "$tmp/blocks"
stock_programs
stock_files
[[ -e $bin/pprof ]] || {
	# Builds it from Debian's source, or reports that it is absent.
	# shellcheck source=tests/tools/profile/pprof.bash
	. "$top_srcdir/tests/tools/profile/pprof.bash"
	! have_pprof || ln -s "$pprof" "$bin/pprof"
}

chosen=("$@")
(($#)) || mapfile -t chosen < <(pages "$top_srcdir")
for page in "${chosen[@]}"; do
	set_scene "$tmp/blocks/$page"
	for block in $(written "$tmp/blocks/$page" sh console); do
		name=$(where "$block")
		lacks "$block" && continue
		script "$block" | grep -q '^ *[^ #]' ||
			{ diag "$name is not run: see not-run.txt" && continue; }
		[[ ${host:-} ]] || ! grep -qE '\b4242\b|--all' "$block" || start_host
		ok "$name" play "$block"
	done
	stop_host
	conclusions "$page"
done

for block in $(written "$tmp/blocks" json); do
	! have jq || ok "$(where "$block") is JSON" jq . "$block"
done
for block in $(written "$tmp/blocks" promql); do
	! have promtool || ok "$(where "$block") is PromQL" promql "$block"
done
# Lua, Python and Java run as the page's script. Debian lacks Julia and Perfetto's SQL.
none "no block is in a language that these tests overlook" \
	"$(written "$tmp/blocks" '[^./]*' | grep -Ev '\.(c|sh|console|json|promql|lua|python|java|text|julia|sql)$')"

# planted LANGUAGE LINE...
planted() { printf '%s\n' "${@:2}" >"$tmp/bad.$1" && play "$tmp/bad.$1"; }
set_scene "$tmp/blocks/docs/census.md"
fails "an unknown flag, in a list" 'status 2' planted sh 'heaptally cat --gone app.htr && echo' 'echo'
fails "a program off the list" 'rm: command not found' planted sh 'rm app.htr'
fails "output that has changed" 'not printed: served 9 of 10 queries' \
	planted console '$ examples/leak 10' 'served 9 of 10 queries'
fails "a line number that has moved" 'not printed: leak.c:18' \
	planted console '$ echo leak.c:19' 'leak.c:18'

tap_done
