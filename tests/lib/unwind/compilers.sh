#!/bin/bash
# SPDX-License-Identifier: MIT
# The code of both compilers, against libgcc's unwinder.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"
# shellcheck source=tests/lib/unwind/build.bash
. "$top_srcdir/tests/lib/unwind/build.bash"
only_on_x86_64

for cc in gcc clang; do
	have $cc || continue
	ok "$cc builds the unwinder" base $cc $cc -O2 || continue
	ok "$cc -O0" passes $cc frames $cc -O0 -DFRAME_POINTERS
	ok "$cc -Os, not PIE" passes $cc frames $cc -Os -fno-pie -no-pie
	ok "$cc -O3 -fexceptions" passes $cc frames $cc -O3 -fexceptions
	ok "$cc -O2 with frame pointers" \
		passes $cc frames $cc -O2 -fno-omit-frame-pointer -DFRAME_POINTERS
	ok "$cc -O2, interrupted" passes $cc signals $cc -O2 -Wl,-z,lazy
done

if [[ -d $tmp/gcc ]] && have readelf; then
	build gcc frames gcc -Wl,--build-id
	id=$(readelf -n "$tmp/frames" | sed -n 's/.*Build ID: //p')
	like "the record has the build id" "$("$tmp/frames")" "build id $id\.$"
	ld=$(readelf -l "$tmp/frames" | sed -n 's/.*interpreter: \(.*\)]/\1/p')
	ok "a program that is started through ld.so" "$ld" "$tmp/frames"
	build gcc frames gcc -Wl,--build-id=none
	like "or else the file's size" "$("$tmp/frames")" \
		"size $(stat -c %s "$tmp/frames"), build id \.$"
fi
tap_done
