# shellcheck shell=bash
# What the tests of process trees share.

# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

have jq || tap_done

# told FILTER TARGET...: applies jq's FILTER to the array of findings.
told() { "$heaptally" explain --json "${@:2}" 2>/dev/null | jq -r ".findings | $1"; }

# about NAME BYTES MIB: within 2%, and what libc takes.
about() { between "$1: $2 for $3 MiB" "$2" $((($3 << 20) * 98 / 100)) $((($3 << 20) * 102 / 100 + 65536)); }

free_port() {
	python3 -c 'import socket; s = socket.socket()
s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# A server's user must be able to read the preload, wherever the build is.
share_with_all() {
	cp "$heaptally" "$top_builddir/heaptally-malloc.so" "$tmp/"
	heaptally=$tmp/heaptally
}
