#!/bin/bash
# SPDX-License-Identifier: MIT
# Makes the libraries for unload.c, and runs it with and without
# _dl_find_object().
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"
# shellcheck source=tests/lib/unwind/build.bash
. "$top_srcdir/tests/lib/unwind/build.bash"
only_on_x86_64
have gcc || tap_done

plugin() { gcc -shared -fPIC "$here/plugin.c" -o "$@"; }

cd "$tmp" && mkdir many || exit
plugin a.so -DFRAME=24 -Wl,--build-id
plugin b.so -DFRAME=56 -Wl,--build-id
plugin a-no-id.so -DFRAME=24 -Wl,--build-id=none
plugin b-no-id.so -DFRAME=56 -Wl,--build-id=none
for ((i = 0; i < 1030; i += 103)); do
	mapfile -t copies < <(seq -f many/%g.so $i $((i + 102)))
	tee "${copies[@]}" <a.so >/dev/null
done

base new gcc -O1
ok "a frame never names a later library" passes new unload gcc -O2
base old gcc -O1 -DHTALLY_NO_FIND_OBJECT
ok "nor without _dl_find_object()" \
	passes old unload gcc -O2 -DHTALLY_NO_FIND_OBJECT
ok "which walks the rest as ever" passes old frames gcc -O2
tap_done
