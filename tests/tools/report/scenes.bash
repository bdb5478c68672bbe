# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Recordings from tests/tools/report/host, and their reports, in the current folder.

heaptally=${top_builddir:?}/heaptally

# record NAME SCENE [OPTIONS]: writes NAME.htr.
record() {
	"$top_builddir/tests/tools/report/host" "$2" \
		"record=$1.htr,name=app,seed=1,budget=off,unwind=off${3:+,$3}"
}

# scene NAME SCENE [OPTIONS]: and NAME.html.
scene() {
	record "$@"
	"$heaptally" report "$1.htr" -o "$1.html"
}

# need_charts REPORT: skips the rest of the test in a build without dygraphs.
need_charts() {
	grep -q '"notice":""' "$1" || return 0
	skip "not installed: libjs-dygraphs"
	tap_done
}

# need_preload: skips the rest of the test in a build with a sanitizer.
need_preload() {
	[[ ${CFLAGS-} == *-fsanitize=* ]] || return 0
	skip "a sanitizer's runtime must come first, and so must a preload"
	tap_done
}
