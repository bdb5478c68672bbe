#!/bin/bash
# SPDX-License-Identifier: MIT
# The manual's program builds against an installed copy, and runs.
# shellcheck source=tests/install/prefix.bash
. "${top_srcdir:?run this through make check}/tests/install/prefix.bash"

if [[ ! -f $prefix/lib/pkgconfig/heaptally-lua.pc ]]; then
	skip "not installed: liblua5.4-dev"
	tap_done
fi
# shellcheck disable=SC2016 # these are Markdown's backquotes
sed -n '/^## Lua/,$ {/^```c$/,/^```$/{/^```/!p}}' "$top_srcdir/docs/hosts.md" >app.c
read -ra words < <(pkg-config --cflags --libs heaptally-lua)
ok "it builds with heaptally-lua.pc" cc app.c "${words[@]}" -o app
echo 'big = ("x"):rep(1000000) os.exit()' >script.lua
ok "it runs" ./app script.lua
like "and leaves the script's heap" "$("$top_builddir/heaptally" cat app.htr 2>&1)" \
	'^purpose +lua +string +10[0-9]{5} '
none "each global symbol has the prefix" \
	"$(nm -g --defined-only "$prefix/lib/libheaptally-lua.a" |
		awk 'NF == 3 && $3 !~ /^(htally_|__)/')"
tap_done
