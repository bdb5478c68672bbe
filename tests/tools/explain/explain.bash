# shellcheck shell=bash
# What the tests of findings share.

# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

have jq || tap_done
planted=$top_builddir/tests/tools/explain/planted

# plant NAME MODE [OPTIONS]: records NAME.htr, with its output in .out and .err.
plant() {
	"$heaptally" run -o "$1.htr" -O "seed=1,${3-}" -- "$planted" "$2" >"$1.out" 2>"$1.err"
}

# found NAME FILTER: applies jq's FILTER to the array of findings.
found() { "$heaptally" explain --json "$1.htr" 2>/dev/null | jq -r ".findings | $2"; }

# near NAME VALUE TRUTH PERCENT
near() { between "$1: $2 for $3" "$2" $(($3 - $3 * $4 / 100)) $(($3 + $3 * $4 / 100)); }

# held NAME REGEX OPTION...: the bytes of the folded stacks that match.
held() {
	"$heaptally" export --format=folded "${@:3}" "$1.htr" 2>/dev/null |
		awk -v want="$2" '$0 ~ want { sum += $NF } END { printf "%.0f\n", sum }'
}

# The first release made this of "planted level": 20,000,000 bytes throughout.
gzip -dc "$top_srcdir/tests/tools/explain/level-version-1.htr.gz" >old.htr
