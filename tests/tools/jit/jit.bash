# shellcheck shell=bash
# shellcheck disable=SC2034 # the scripts that source this read its variables
# What the tests of perf maps share.

# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

if [[ $(uname -m) != x86_64 ]]; then
	skip "needs x86-64"
	tap_done
fi

generator=$top_builddir/tests/tools/jit/generator
unset HEAPTALLY_DEBUG_PATH NODE_OPTIONS

# Runtimes write to /tmp itself, whatever TMPDIR says.
maps=()
trap 'rm -f "${maps[@]}"; tap_cleanup' EXIT

# adopt PID: sets $map to the one of that process, which goes at exit.
adopt() {
	map=/tmp/perf-$1.map
	maps+=("$map")
}

# meet LINE: takes in what the generator printed. It has no map yet.
meet() {
	read -r id base moment <<<"$1"
	adopt "$id"
	rm -f "$map"
	beside=perf-$id.map
}

# generate [MODE]: records it into r.htr, with every allocation sampled.
generate() {
	record -q -O sample-bytes=all,budget=off -- "$generator" "$@"
	meet "$out"
}

# entry N TEXT: the line for the generator's function N, from 0.
entry() { printf '%x 8 %s\n' $((base + 64 * $1)) "$2"; }

# three OUTER LARGE SMALL
three() { entry 0 "$1" && entry 1 "$2" && entry 2 "$3"; }

# address N: how that function's frame is shown if it has no name.
address() { printf '%#x' $((base + 64 * $1 + 5)); }

# folded [OPTION...] [TARGET]: leaves in $out the stacks of the 4 and the 2 MiB,
# from main's callee on, and in $err the warnings.
folded() {
	run export --format=folded "${@-r.htr}"
	out=$(sed -En 's/.*;main;(.*) 4194304$/\1/p' <<<"$out" &&
		sed -En 's/.*;main;(.*) 2097152$/\1/p' <<<"$out")
	out=${out//$'\n'/|}
	err=$(grep warning: <<<"$err")
}

# is_named NAME: the last of those had these names, and no warning.
is_named() { is "$1" "$out/$err" "outer;large|outer;small/"; }

# is_unnamed NAME REGEX: or had none, and this warning.
is_unnamed() {
	is "$1" "$out" "$(address 0);$(address 1)|$(address 0);$(address 2)"
	like "$1: the warning" "$err" "$2"
}

# holder MiB [TARGET]: the table's words for the holder of that much.
holder() {
	"$heaptally" profile --by=line --depth=1 "${2-r.htr}" 2>/dev/null |
		sed -En "s/^ *$1\.00 MiB .*iB +1  (.*)  malloc\/.*/\1/p"
}
