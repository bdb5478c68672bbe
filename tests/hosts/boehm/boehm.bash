# shellcheck shell=bash
# shellcheck disable=SC2034 # the scripts that source this read its variables
# What the tests of the Boehm host share.

# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

subject=$top_builddir/tests/hosts/boehm/subject
if [[ ! -e $top_builddir/heaptally-boehm.so ]]; then
	skip "not installed: libgc"
	tap_done
fi

# boehm OPTIONS COMMAND...: as record.
boehm() { record --host=boehm -O "seed=1${1:+,}$1" -- "${@:2}"; }

# said NAME: a figure that the program printed.
said() { awk -v name="$1" '$1 == name { print $2 }' <<<"$out"; }

# row NAME COLUMN: of a kind, or of the mapped total; 4 is live, 6 added.
row() {
	counters | awk -v name="$1" -v column="$2" '
		$1 ~ /^(mapped|purpose)$/ && $3 == name { print $column }'
}

# near NAME VALUE TRUTH PERCENT
near() {
	between "$1" "$2" $(($3 - $3 * $4 / 100)) $(($3 + $3 * $4 / 100))
}

# in_use: the bytes that GC_PRINT_STATS=1 last reported as reachable.
in_use() {
	awk '/^In-use heap:/ { gsub(/[^0-9]+/, " "); kib = $2 + $3 }
		END { print kib * 1024 }' <<<"$err"
}

# pages FILTER: jq on r.htr's census.
pages() { "$heaptally" pages --json r.htr 2>/dev/null | jq -r "$1"; }

# of_type NAME FIELD
of_type() { pages ".types[] | select(.name == \"$1\") | .$2"; }

need_census() {
	grep -q HTALLY_NO_CENSUS "$top_builddir/heaptally.pc" &&
		skip "the census is compiled out" && tap_done
	have jq || tap_done
}
