# shellcheck shell=bash
# shellcheck disable=SC2154 # from tests/tools/hosts.bash, which comes first
# Builds and runs the real pprof.

must() { "$@" || { echo "Bail out! $*" && exit 1; }; }

# Debian has pprof only as source. Go's own cache makes later builds quick.
# The pprof in Go 1.19 won't do: it drops inlined frames.
have_pprof() {
	local source=/usr/share/gocode/src/github.com/google/pprof
	pprof=$top_builddir/tests/tools/profile/pprof
	[[ ! -x $pprof ]] || return 0
	have go || return
	[[ -d $source ]] || { skip "not installed: pprof's source" && return 1; }
	must env -u CC -u CXX CGO_ENABLED=0 GO111MODULE=off \
		GOPATH=/usr/share/gocode \
		GOCACHE="$(go env GOCACHE | grep ^/ || echo "$tmp/go")" \
		go build -o "$pprof.$$" github.com/google/pprof
	must mv "$pprof.$$" "$pprof"
}

pprof() { try env PPROF_TMPDIR="$tmp" HOME="$tmp" "$pprof" "$@"; }
