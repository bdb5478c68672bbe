#!/bin/bash
# SPDX-License-Identifier: MIT
# Programs and shared objects outside the tree, built with pkg-config's flags.

# shellcheck source=tests/install/prefix.bash
. "${top_srcdir:?run this through make check}/tests/install/prefix.bash"

cp "$top_srcdir"/tests/install/*.{c,cc,h} .
cp user.c user.cc
cp main.c main.cc
read -ra flags < <(pkg-config --cflags --libs heaptally)
strict=(-pedantic -Wall -Wextra -Werror)

end_if_instrumented

# counts_right COMMAND...: live, percent, added and removed are user.c's.
counts_right() {
	"$@" >snapshot || return
	cat snapshot
	grep -Eq '^purpose +heap +nodes +2037 +20 +3057 +1020 ' snapshot
}

# program COMPILER SUFFIX FLAG...
program() {
	"$1" "${@:3}" "main.$2" "user.$2" "${flags[@]}" -o program &&
		counts_right ./program &&
		counts_right env GLIBC_TUNABLES=glibc.pthread.rseq=0 ./program
}

# plugin COMPILER SUFFIX FLAG...: needs nothing more, and patches no code.
plugin() {
	"$1" "${@:3}" -shared -fPIC -Wl,-z,defs,-z,text "user.$2" \
		"${flags[@]}" -o plugin.so &&
		counts_right ./loader ./plugin.so
}

# comdat COMPILER FLAG...
comdat() {
	"$@" -std=c++11 "${strict[@]}" comdat-main.cc comdat-other.cc \
		"${flags[@]}" -o comdat && ./comdat
}

sqlite_program() {
	local words
	read -ra words < <(pkg-config --cflags --libs heaptally-sqlite)
	cp "$top_srcdir/examples/sqlite.c" . &&
		cc sqlite.c "${words[@]}" -o sqlite && ./sqlite >snapshot &&
		grep -Eq '^purpose +heap +migration +-?[0-9]+ +\S+ +[1-9]' snapshot
}

# try COMPILER SUFFIX STANDARD
try() {
	local variant words
	have "$1" || return
	ok "$1: a program, with no other flag" program "$1" "$2"
	for variant in "${variants[@]}"; do
		read -ra words <<<"$variant"
		ok "$1: a program, $variant" \
			program "$1" "$2" -std="$3" "${strict[@]}" "${words[@]}"
	done
	ok "$1: a shared object" plugin "$1" "$2" -O2
	[[ $2 == cc ]] || return
	ok "$1: a template counts in two files, -O0" comdat "$1" -O0
	ok "$1: a template counts in two files, -O2 --gc-sections" \
		comdat "$1" -O2 -Wl,--gc-sections
}

variants=(
	'-O0'
	'-O2'
	'-O2 -fno-pie -no-pie'
	'-O2 -ffunction-sections -fdata-sections -Wl,--gc-sections'
)
if grep -qw avx2 /proc/cpuinfo; then
	variants+=('-O2 -mavx2')
else
	skip "this CPU has no AVX2"
fi

ok "the loader builds" cc loader.c -ldl -o loader
try gcc c c11
try clang c c11
try g++ cc c++11
try clang++ cc c++11

if [[ -f $prefix/lib/pkgconfig/heaptally-sqlite.pc ]]; then
	ok "a program builds with heaptally-sqlite.pc" sqlite_program
else
	skip "not installed: libsqlite3-dev"
fi
tap_done
