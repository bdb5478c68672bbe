#!/bin/bash
# SPDX-License-Identifier: MIT
# Our own hosts use nothing that the headers mark as "not API".
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"
shopt -s extglob
cd "$tmp" || exit
read -ra cc <<<"${CC:-cc}"

names() { grep -ohE '\b(htally|HTALLY)_\w+' "$@" | sort -u; }

comm -23 <(names "$top_srcdir"/include/heaptally/*-inline.h) \
	<(names "$top_srcdir"/include/heaptally/!(*-inline).h) >private

# The compiler warns of these fields, except in the headers themselves.
mkdir heaptally
for header in "$top_srcdir"/include/heaptally/*.h; do
	awk '/^\/\*/ { said = "" }
	{ said = said $0 }
	/^}/ { inside = 0 }
	inside && /^\t[a-z]/ { sub(/;/, " __attribute__((deprecated));") }
	/^struct .*\{$/ { inside = said ~ /not[ *]+API/ || FILENAME ~ /-inline/ }
	{ print }' "$header" >"heaptally/${header##*/}"
done

# trespasses PACKAGE|FLAGS FILE...: a file that doesn't compile is one too.
trespasses() {
	local flags=()
	[[ $1 != -* ]] || mapfile -t flags < <(xargs -n 1 <<<"$1")
	[[ $1 != [a-z]* ]] || read -ra flags < <(pkg-config --cflags "$1")
	grep -nwFf private "${@:2}"
	"${cc[@]}" -fsyntax-only -D_GNU_SOURCE -DHTALLY_LUA_PRELOAD \
		-isystem "$tmp" "${flags[@]}" \
		-I"$top_srcdir" -I"$top_builddir" -I"${2%/*}" "${@:2}" 2>&1 |
		grep -E 'deprecated-declarations|error'
}

for host in preload: malloc: sqlite:sqlite3 boehm:bdw-gc lua:lua5.4; do
	if [[ -n ${host#*:} ]] && ! pkg-config --exists "${host#*:}"; then
		skip "not installed: ${host#*:}"
		continue
	fi
	none "${host%:*} keeps to the API" \
		"$(trespasses "${host#*:}" "$top_srcdir/hosts/${host%:*}"/*.c)"
done

for pair in python:PYTHON jvm:JDK; do
	host=${pair%:*}
	found=$(sed -n "s/^${pair#*:}_CFLAGS = //p" "$top_builddir/Makefile")
	if [[ -z $found ]]; then
		skip "not installed: what the $host host needs"
		continue
	fi
	none "$host keeps to the API" "$(trespasses "$found" "$top_srcdir/hosts/$host"/*.c)"
done

cat >planted.c <<'END'
#include <heaptally/heaptally.h>
int size = HTALLY_FILTER_SIZE;
void *cell(struct htally_purpose *purpose) { return purpose->cells[0]; }
void *owner(struct htally_thread *thread) { return thread->tally; }
END
is "a private name and two private fields would be seen" \
	"$(trespasses '' ./planted.c | wc -l)" 3
tap_done
