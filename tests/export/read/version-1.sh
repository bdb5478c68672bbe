#!/bin/bash
# SPDX-License-Identifier: MIT
# A recording of format version 1 reads the same for ever.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"

programs=$top_builddir/tests/export/read

has_known_contents() {
	local out
	out=$("$programs/version-1-check" "$1") && return
	grep -v '^ok' <<<"$out"
	return 1
}

# number TYPE OFFSET: by docs/recording-format.md, without the library.
number() {
	local value
	read -r value < <(od -An -t "$1" -j "$2" -N "${1:1}" "$file")
	echo "$value"
}

section() { number u8 $((24 + 16 * $1)); }

# column PLANE NAME: the sum of its units.
column() {
	local start rows stride row sum=0
	start=$(section 1)
	rows=$(number u4 "$start")
	stride=$(number u4 $((start + 4)))
	for ((row = $1 * rows; row < ($1 + 1) * rows; row++)); do
		((sum += $(number u8 $((start + 128 + row * stride + 16 * $2)))))
	done
	echo "$sum"
}

check() {
	file=$2
	ok "$1 has the known contents" has_known_contents "$file"
	is "and the documented layout" "$(number u4 8) $(
		number u4 $(($(section 5) + 8))
	) $(column 0 3) $(column 1 3)" "1 4242 1201 1080"
}

"$programs/version-1-write" "$tmp/new"
check "a new file" "$tmp/new"

gzip -dc "$top_srcdir/tests/export/read/version-1.htr.gz" >"$tmp/kept"
file=$tmp/kept
if [[ $(number x4 12) == 04030201 ]]; then
	skip "the kept file is little-endian"
else
	check "the kept file" "$tmp/kept"
fi
tap_done
