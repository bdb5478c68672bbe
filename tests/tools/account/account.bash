# shellcheck shell=bash
# shellcheck disable=SC2034 # the scripts that source this read its variables
# What the tests of the account share.

# shellcheck source=tests/tools/tree/tree.bash
. "${top_srcdir:?}/tests/tools/tree/tree.bash"

mapper=$top_builddir/tests/tools/account/mapper
heaps=$top_builddir/tests/tools/account/heaps
MIB=$((1 << 20))

# look [TARGET]: keeps what explain says, for the functions below.
look() { "$heaptally" explain --json "${1-r.htr}" >said.json 2>/dev/null; }
said() { jq -r "$1" said.json; }
part() { said ".accounts[0].parts.$1"; }

# made FUNCTION [KIND]: MAPPED/RESIDENT of what it has mapped.
made() {
	jq -r --arg name "$1" --arg kind "${2-anonymous}" '[.accounts[0].mappings[] |
		select(.kind == $kind and (.stack[0].function | sub("[.].*"; "")) == $name)] |
		"\(map(.mapped) | add // 0)/\(map(.resident) | add // 0)"' said.json
}

# kernel_rss PID [REGEX]: of its areas whose first line matches, by smaps.
kernel_rss() {
	awk -v want="${2-.}" '$1 ~ /-/ { wanted = $0 ~ want }
		wanted && $1 == "Rss:" { sum += $2 } END { printf "%.0f\n", sum * 1024 }' "/proc/$1/smaps"
}

# near NAME VALUE TRUTH SLACK
near() { between "$1: $2 for $3" "$2" $(($3 - $4)) $(($3 + $4)); }

# adds_up NAME PID: the last look has all of its RSS, and explains nine tenths.
adds_up() {
	local rss
	rss=$(kernel_rss "$2")
	near "$1: the parts add up to its RSS" "$(said '.accounts[0].parts | add')" "$rss" $((rss / 50))
	between "$1: $(part unexplained) bytes are unexplained" "$(part unexplained)" 0 $((rss / 10))
}

# stage [OPTION...] -- COMMAND...: launches it, and leaves its id in $host.
stage() {
	launch -o r.htr "$@"
	read -r host reply <<<"$reply"
}
