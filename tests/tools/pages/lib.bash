# shellcheck shell=bash
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"
cd "$tmp" || exit
export HEAPTALLY_DIR=$tmp/auto

heaptally() { "$top_builddir/heaptally" "$@"; }

# pages ARG...: leaves the output in $out and $err.
pages() {
	out=$(heaptally pages "$@" 2>"$tmp/.err")
	status=$?
	err=$(<"$tmp/.err")
}

# fails NAME STATUS REGEX ARG...: with that message, and no output.
fails() {
	pages "${@:4}"
	like "$1" "$status:$out:${err//$'\n'/ }" "^$2::heaptally: .*$3"
}
