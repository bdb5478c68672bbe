#!/bin/bash
# SPDX-License-Identifier: MIT
# Where there is no _dl_find_object(), or no index.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"
# shellcheck source=tests/lib/unwind/build.bash
. "$top_srcdir/tests/lib/unwind/build.bash"
only_on_x86_64

if have gcc; then
	ok "gcc builds the unwinder" base gcc gcc -O1
	ok "a static program" passes gcc frames gcc -O2 -static
	ok "a static PIE" passes gcc frames gcc -O2 -static-pie
fi
if have musl-gcc; then
	ok "musl builds the unwinder" base musl musl-gcc -O1
	musl-gcc -c -o "$tmp/musl/shim.o" "$here/find-object.c"
	ok "musl" passes musl frames musl-gcc -O2 -Wl,--eh-frame-hdr
	ok "musl, static" passes musl frames musl-gcc -O2 -static \
		-Wl,--eh-frame-hdr -fno-omit-frame-pointer -DFRAME_POINTERS
fi
tap_done
