# shellcheck shell=bash
# shellcheck disable=SC2034 # the scripts that source this read its variables
# Starts and steers puppet hosts, and runs the command, all inside $tmp.

# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"

heaptally=$top_builddir/heaptally
puppet=("$top_builddir/tests/tools/puppet")
export HEAPTALLY_DIR=$tmp/auto
declare -A orders replies
cd "$tmp" || exit 1
umask 022

# tell PID ORDER...: waits for each to be done, and leaves the last $reply.
tell() {
	local host=$1 order
	shift
	for order; do
		printf '%s\n' "$order" >&"${orders[$host]}"
		read -r -t 60 -u "${replies[$host]}" reply && continue
		echo "Bail out! the host did not obey: $order"
		exit 1
	done
}

# start OPTIONS ORDER...: a new host, whose id is left in $pid.
start() {
	local to from
	mkfifo "$tmp/.to" "$tmp/.from"
	"${puppet[@]}" <"$tmp/.to" >"$tmp/.from" &
	pid=$!
	reap "$pid"
	exec {to}>"$tmp/.to" {from}<"$tmp/.from"
	rm "$tmp/.to" "$tmp/.from"
	orders[$pid]=$to replies[$pid]=$from
	tell "$pid" "new $1" "${@:2}"
}

# ended PID: waits for a child, leaves its $status, and forgets its id.
ended() {
	local child others=()
	wait "$1" 2>/dev/null
	status=$?
	for child in "${tap_pids[@]}"; do
		[[ $child == "$1" ]] || others+=("$child")
	done
	tap_pids=("${others[@]}")
}

slay() { { kill -KILL "$1" && ended "$1"; } 2>/dev/null; }
dismiss() { echo exit >&"${orders[$1]}" && ended "$1"; }

# try COMMAND...: leaves $status, $out and $err.
try() {
	out=$(timeout 60 "$@" 2>"$tmp/.err")
	status=$?
	err=$(<"$tmp/.err")
}

run() { try "$heaptally" "$@"; }

# failed NAME STATUS REGEX: the last run said only that, in one line.
failed() {
	is "$1: status $2, no output, one line" \
		"$status/$out/$(wc -l <"$tmp/.err")" "$2//1" || diag "$err"
	like "$1: the cause" "$err" "^heaptally: .*$3"
}

# live PURPOSE [TEXT]: its live column, in $out by default.
live() { awk -v name="$1" '$3 == name { print $4 }' <<<"${2-$out}"; }

# poke FILE OFFSET NUMBER: stores 32 bits, little end first.
poke() {
	printf '%b' "$(printf '\\%03o' $(($3 & 255)) $(($3 >> 8 & 255)) \
		$(($3 >> 16 & 255)) $(($3 >> 24 & 255)))" |
		dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# set_pid FILE PID: as if the host, in section 5, had had that id.
set_pid() { poke "$1" $(($(od -An -tu8 -j $((24 + 5 * 16)) -N 8 "$1") + 8)) "$2"; }

# Root can do anything, so these run a command as a user who can't.
unprivileged=()
if ((EUID == 0)); then
	unprivileged=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	chmod 755 "$tmp"
fi
run_unprivileged() {
	cp -n "$heaptally" "$tmp/.heaptally"
	try "${unprivileged[@]}" "$tmp/.heaptally" "$@"
}
