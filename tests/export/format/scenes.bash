# shellcheck shell=bash
# shellcheck disable=SC2034 # the scripts that source this read its variables
# Starts the scripted hosts of host.c.

# shellcheck source=tests/tools/hosts.bash
. "${top_srcdir:?}/tests/tools/hosts.bash"

# scene SCENE OPTIONS [SCALE]: a host that has played it; its id is in $pid.
scene() {
	local said
	mkfifo "$tmp/.said"
	"$top_builddir/tests/export/format/host" "$1" \
		"record=auto,interval=off,$2" "${@:3}" >"$tmp/.said" &
	pid=$!
	reap "$pid"
	read -r said <"$tmp/.said"
	rm "$tmp/.said"
	[[ $said == ready ]] && return
	echo "Bail out! the scene $1 failed: $said"
	exit 1
}

hostile_name=$'"\\\n</script>\e\003\301\256'

# plain_text FILE: valid UTF-8, with no control character but the newline.
plain_text() {
	iconv -f UTF-8 -t UTF-16 "$1" >/dev/null &&
		! grep -aq $'[\001-\011\013-\037\177]' "$1"
}

# same NAME GOT: passes if that is the text on standard input.
same() { ok "$1" diff -u <(cat) <(printf '%s\n' "$2"); }
