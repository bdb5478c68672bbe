#!/bin/bash
# SPDX-License-Identifier: MIT
# With --disable-page-census, a host that reports its pages builds and runs.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"

# A source tree that is itself configured can't be built from elsewhere.
copy_source() {
	mkdir "$tmp/source" &&
		"${MAKE:-make}" -s -C "$top_builddir" distdir distdir="$tmp/source"
}

build() {
	local source=$top_srcdir
	if [[ -e $source/config.status ]]; then
		copy_source || return
		source=$tmp/source
	fi
	mkdir "$tmp/build" && cd "$tmp/build" &&
		"$source/configure" -q --disable-page-census --enable-werror \
			CC="$CC" CFLAGS=-O1 LDFLAGS= &&
		"${MAKE:-make}" -s examples/collector/collector
}

unset MAKEFLAGS
if ok 'the example collector builds' build; then
	ok 'pkg-config tells hosts' grep -q '^Cflags:.*-DHTALLY_NO_CENSUS' heaptally.pc
	is 'the archive has no writer' \
		"$(nm libheaptally.a | grep -c htally_census_writer_start)" 0
	out=$(examples/collector/collector -t 2 -n 5000 -O census=every)
	like 'it runs with census=every' "$out" '^# [1-9][0-9]* collections; all data intact'
	is 'and takes no census' "$(grep census <<<"$out" | grep -cv '^gc-kind .* [0.]*$')" 0

	# plugin NAME BUILD-FOLDER
	plugin() {
		cc -shared -fPIC -I"$top_srcdir/include" -o "$1" \
			"$top_srcdir/tests/install/copy.c" "$2/libheaptally.a" -pthread
	}

	if ! grep -q NO_CENSUS "$top_builddir/heaptally.pc" && [[ ${CFLAGS-} != *-fsanitize* ]]; then
		plugin without.so . && plugin with.so "$top_builddir"
		cc "$top_srcdir/tests/install/copies.c" -ldl -o copies
		is 'a plug-in with the census takes one, though this build was loaded first' \
			"$(./copies ./with.so ./with.so ./without.so)" 3
		is 'and this build takes none, the other way round' \
			"$(./copies ./without.so ./without.so ./with.so)" 1
	fi
fi
tap_done
