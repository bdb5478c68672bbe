# shellcheck shell=bash
# Recordings whose stacks a test spells out. Source it after hosts.bash.

# record FILE[,OPTIONS]: of the lines on standard input, as host.c reads them.
# It samples everything, unless OPTIONS differ.
record() {
	"${top_builddir:?}/tests/tools/top/host" \
		"sample-bytes=all,budget=off,seed=1,record=$1" && return
	echo "Bail out! the host could not record $1"
	exit 1
}

# stacks: the rows of that panel in $out, with single spaces.
stacks() {
	sed -En '/ STACK$/,/^$/ { / STACK$|^$/d; s/ +/ /g; s/^ //p; }' <<<"${out?}"
}
