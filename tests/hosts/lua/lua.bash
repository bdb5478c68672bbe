# shellcheck shell=bash
# shellcheck disable=SC2034 # the scripts that source this read its variables
# What the tests of `heaptally run --host=lua` share.

# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"
# shellcheck source=tests/tools/profile/pprof.bash
. "$top_srcdir/tests/tools/profile/pprof.bash"

if [[ ! -f $top_builddir/heaptally-lua.so ]]; then
	skip "not installed: liblua5.4-dev"
	tap_done
fi
have lua5.4 || tap_done
unset LUA_INIT LUA_INIT_5_4
cp "$top_srcdir"/tests/hosts/lua/*.lua .

lua_package=$(sed -n 's/^Requires: heaptally //p' "$top_builddir/heaptally-lua.pc")
read -ra lua_flags < <(pkg-config --cflags --libs "$lua_package")

# lua OPTIONS ARG...: records the interpreter, with samples that repeat.
lua() { record --host=lua -O "seed=1,budget=off,$1" -- lua5.4 "${@:2}"; }

collections() { counters | awk '$2 == "collections" { print $3 }'; }

# place FILE MARK: FILE:LINE, of the line that ends in the comment MARK.
place() { echo "$1:$(grep -n -- "-- $2\$" "$1" | cut -d: -f1)"; }
