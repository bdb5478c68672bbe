# shellcheck shell=bash
# A real terminal: tmux, with a server and a socket of the test's own.

# shellcheck source=tests/tools/hosts.bash
. "${top_srcdir:?}/tests/tools/hosts.bash"

have tmux || tap_done
export LC_ALL=C.UTF-8
unset TMUX NO_COLOR
tmux() { command tmux -S "$tmp/socket" -f /dev/null -u "$@"; }
SHELL=/bin/sh command tmux -S "$tmp/socket" -f /dev/null -u -D &
reap $!
await test -S "$tmp/socket"

# open [VARIABLE=VALUE]... COMMAND...: the shell stays, and tells the status.
open() {
	tmux kill-session -t test 2>/dev/null
	# shellcheck disable=SC2016 # for the inner shell
	tmux new-session -d -s test -x 80 -y 24 sh -c 'old=$(stty -g); trap : INT
		env "$@"; status=$?; [ "$old" = "$(stty -g)" ] || status=raw
		echo "status $status"; read -r _' - "$@"
}
press() { tmux send-keys -t test "$@"; }
resize() { tmux resize-window -t test -x "$1" -y "$2"; }
screen() { tmux capture-pane -p -t test; }
# matches REGEX: the lines of the screen are joined by ';'.
matches() { screen | tr '\n' ';' | grep -Eq -- "$1"; }
lacks() { ! matches "$1"; }
shows() {
	ok "$1" await matches "$2" && return
	diag "$(screen)"
	# What follows depends on it, and would wait a minute a step.
	tap_done
}
