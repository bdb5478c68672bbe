# shellcheck shell=bash
# What the tests of packs share.

# shellcheck source=tests/tools/profile/profiles.bash
. "${top_srcdir:?}/tests/tools/profile/profiles.bash"

forge() { python3 "$top_srcdir/tests/tools/pack/forge.py" "$@"; }

# pack ARGUMENT...: bails out if that fails.
pack() { must "$heaptally" pack "$@"; }

# said COMMAND...: its status and all that it prints, unzipped.
said() {
	timeout 60 "$heaptally" "$@" 2>"$tmp/.said" | gzip -dcf | od -An -c
	echo "status ${PIPESTATUS[0]}"
	cat "$tmp/.said"
}
