#!/bin/bash
# SPDX-License-Identifier: MIT
# Each recipe of examples/recipes, run with its real build system.

# shellcheck source=tests/install/prefix.bash
. "${top_srcdir:?run this through make check}/tests/install/prefix.bash"
end_if_instrumented
unset MAKEFLAGS CFLAGS LDFLAGS
cp -R "$top_srcdir/examples" . && chmod -R u+w examples
recipes=$tmp/examples/recipes

counts() { "$1" | grep -Eq '^purpose +blocks +objects +40 +40 +60 +20 '; }

is_disabled() {
	"$1" >printed && ! grep . printed && ! nm -u "$1" | grep htally_ &&
		! needs "$1" | grep urcu
}

# with_cmake SOURCE FOLDER PREFIX ARGUMENT...: pkg-config has no part in it.
with_cmake() {
	PKG_CONFIG_PATH='' cmake -Werror=dev -S "$1" -B "$2" \
		-DCMAKE_PREFIX_PATH="$3" "${@:4}" && cmake --build "$2"
}

# finds VERSION
finds() {
	mkdir -p "find/$1" && printf '%s\n' 'cmake_minimum_required(VERSION 3.19)' \
		'project(p NONE)' "find_package(heaptally $1 REQUIRED)" \
		'find_package(heaptally REQUIRED)' >"find/$1/CMakeLists.txt" &&
		with_cmake "find/$1" "find/$1/build" "$prefix" >/dev/null 2>&1 &&
		echo yes || echo no
}

if have cmake; then
	ok "CMake builds" with_cmake "$recipes/cmake" cmake-on "$prefix"
	ok "CMake: the host counts" counts cmake-on/host
	ok "CMake builds, disabled" with_cmake "$recipes/cmake" cmake-off \
		"$prefix" -DWITH_HEAPTALLY=OFF
	ok "CMake: that host has no trace of it" is_disabled cmake-off/host
	is "CMake: only versions that it can serve are found" \
		"$(for wanted in 1 1.0...2 0.9 1.99 2; do finds "$wanted"; done | xargs)" \
		"yes yes no no no"

	cp -RL "$prefix" "moved here" && mv "$prefix" hidden
	cp "$top_srcdir/tests/install/counting.c" examples/start.c
	ok "CMake finds a moved installation" with_cmake "$recipes/cmake" \
		cmake-moved "$tmp/moved here" -DCMAKE_EXE_LINKER_FLAGS=-Wl,--no-as-needed
	is "CMake: a host that reads no ring needs only libc" \
		"$(needs cmake-moved/host | grep -v -e ^ld- -e ^libdl -e ^libpthread)" libc.so.6
	cp "$top_srcdir/examples/start.c" examples && mv hidden "$prefix"
fi

# with_meson FOLDER ARGUMENT...
with_meson() {
	meson setup --fatal-meson-warnings "${@:2}" "$1" "$recipes/meson" &&
		meson compile -C "$1"
}

if have meson ninja; then
	ok "Meson builds" with_meson meson-on
	ok "Meson: the host counts" counts meson-on/host
	ok "Meson builds, disabled" with_meson meson-off -Dheaptally=false
	ok "Meson: that host has no trace of it" is_disabled meson-off/host
fi

if have cargo; then
	rust=$recipes/cargo/target/release/host
	ok "Cargo builds" env -u CARGO_TARGET_DIR cargo build --offline --release \
		--manifest-path "$recipes/cargo/Cargo.toml"
	is "Cargo: 750 pages of 4 KiB are freed between its snapshots" \
		"$(HOST_HEAPTALLY=record=rust.htr,sample-bytes=all "$rust" |
			awk '$1 == "purpose" { freed = live - $4; live = $4 } END { print freed }')" \
		$((750 * 4096))
	if [[ -x $top_builddir/heaptally ]]; then
		is "Cargo: the profile has the thousand pages under their function" \
			"$("$top_builddir/heaptally" export -f folded --profile=allocated rust.htr |
				awk '/load_pages/ && $NF > most { most = $NF } END { print most }')" \
			$((1000 * 4096))
	fi
	is "Cargo: a bad option switches it off, and says why" \
		"$(HOST_HEAPTALLY=nonsense=1 "$rust" 2>&1; echo "$?")" \
		$'heaptally is off: nonsense: unknown option\n0'
fi

if have go; then
	printf '%s\n' 'package main' '// #cgo pkg-config: heaptally' \
		'// #include <heaptally/heaptally.h>' 'import "C"' \
		'func main() { println(C.GoString(C.htally_version())) }' >host.go
	is "cgo accepts the flags" \
		"$(GOCACHE=$tmp/go-cache CGO_ENABLED=1 CC=cc go run host.go 2>&1)" \
		"$(pkg-config --modversion heaptally)"
fi

# As version control leaves it: configure.ac looks newer than what it made.
copy_in() {
	mkdir -p tree/third_party/heaptally &&
		"${MAKE:-make}" -s -C "$top_builddir" distdir \
			distdir="$tmp/tree/third_party/heaptally" &&
		touch tree/third_party/heaptally/configure.ac &&
		cp "$recipes/in-tree/host.mk" tree && cp examples/start.c tree/host.c
}

# in_tree ARGUMENT...: the installed library, and automake, are out of reach.
in_tree() {
	CFLAGS=-O0 ACLOCAL=false AUTOMAKE=false AUTOCONF=false \
		"${MAKE:-make}" -s -C tree -f host.mk "$@"
}

rm "$prefix"
ok "a copy goes into the host's tree" copy_in
ok "in-tree: it builds" in_tree
ok "in-tree: the host counts" counts tree/host
touch built
ok "in-tree: a second make" in_tree
none "builds nothing" "$(find tree -newer built -type f)"
tap_done
