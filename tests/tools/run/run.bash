# shellcheck shell=bash
# shellcheck disable=SC2034 # the scripts that source this read its variables
# What the tests of `heaptally run` share, beside the command's own helpers.

# shellcheck source=tests/tools/hosts.bash
. "${top_srcdir:?}/tests/tools/hosts.bash"

subject=$top_builddir/tests/tools/run/subject

if [[ ${CFLAGS-} == *-fsanitize=* ]]; then
	skip "a sanitizer's runtime must come first, and so must a preload"
	tap_done
fi

# record [OPTION...] -- COMMAND...: as run, into a fresh r.htr.
record() {
	rm -f r.htr
	run run -o r.htr -O seed=1 "$@"
}

counters() { "$heaptally" cat "${1-r.htr}" 2>/dev/null; }

# total COLUMN [RECORDING]: over the first space's purposes; 4 is live, 6 added.
total() {
	counters "${2-r.htr}" | awk -v column="$1" '
		$1 == "mapped" { spaces++ }
		$1 == "purpose" && spaces == 1 { sum += $column }
		END { printf "%.0f\n", sum }'
}

gauge() { counters "${2-r.htr}" | awk -v name="$1" '$2 == name { print $3 }'; }

# about FIELD RECORDING: of its host, as JSON has it.
about() {
	"$heaptally" export --format=json "$2" 2>/dev/null |
		sed -n "1s/.*\"$1\":\"\?\([^,\"]*\).*/\1/p"
}

# holdings RECORDING...: each as NAME:MiB, sorted.
holdings() {
	local file
	for file; do
		echo "$(about name "$file"):$(($(total 4 "$file") >> 20))"
	done | sort | xargs
}

# between NAME VALUE LOW HIGH
between() { ok "$1" test "$2" -ge "$3" -a "$2" -le "$4"; }

# calls: how many allocations the last summary told of.
calls() { sed -n 's/^  allocated .* in \([0-9]*\) calls$/\1/p' <<<"$err"; }

# stacks_hold REGEX [PROFILE]: the bytes of r.htr's stacks that match.
stacks_hold() {
	"$heaptally" export --format=folded --profile="${2-live}" r.htr \
		2>/dev/null | awk -v want="$1" '
		$0 ~ want { sum += $NF } END { printf "%.0f\n", sum }'
}

loads() { [[ -z $(LD_PRELOAD=$1 env true 2>&1) ]]; }

# have_library SONAME: skips, as have does, if it can't be preloaded.
have_library() {
	loads "$1" && return
	skip "not installed: $1"
	return 1
}

# launch [OPTION...] -- COMMAND...: records in the background, with the
# command's input on $feed. Waits for its first line, and leaves that in $reply
# and heaptally's id in $pid.
launch() {
	rm -f r.htr .to .from
	mkfifo .to .from
	"$heaptally" run "$@" <.to >.from 2>.summary &
	pid=$!
	reap "$pid"
	exec {feed}>.to {from}<.from
	read -r -t 60 -u "$from" reply
}

# land: ends what launch began, and leaves $status, $out and $err.
land() {
	exec {feed}>&-
	out=$(timeout 60 cat <&"$from")
	exec {from}<&-
	ended "$pid"
	err=$(<.summary)
}

# compile OUTPUT SOURCE-TEXT [FLAG...]
compile() {
	local cc
	read -ra cc <<<"${CC:-cc}"
	"${cc[@]}" -o "$1" -x c - -x none "${@:3}" <<<"$2"
}

# numbers NAME...: of those system calls, with commas.
numbers() {
	local cc
	read -ra cc <<<"${CC:-cc}"
	printf '@ SYS_%s\n' "$@" | "${cc[@]}" -E -P -include sys/syscall.h - |
		sed -n 's/^@ \([0-9]*\)$/\1/p' | paste -s -d ,
}
