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

# Under qemu-user, whose CPU signs return addresses.
on_arm64() { qemu-aarch64 -cpu max,pauth-impdef=on -L /usr/aarch64-linux-gnu "$@"; }
for cc in aarch64-linux-gnu-gcc 'clang --target=aarch64-linux-gnu'; do
	read -ra cc <<<"$cc"
	have aarch64-linux-gnu-gcc qemu-aarch64 "${cc[0]}" || continue
	name="arm64, ${cc[0]##*-}" runner=on_arm64
	ok "$name builds the unwinder" base "$name" "${cc[@]}" -O2 || continue
	ok "$name -O0" passes "$name" frames "${cc[@]}" -O0 -DFRAME_POINTERS
	ok "$name -O2, signed, with no frame pointers" passes "$name" frames "${cc[@]}" \
		-O2 -fomit-frame-pointer -mbranch-protection=standard
	ok "$name -Os, signed by the B key, with frame pointers" passes "$name" frames "${cc[@]}" \
		-Os -fno-omit-frame-pointer -mbranch-protection=pac-ret+leaf+b-key -DFRAME_POINTERS
	ok "$name -O2, with SVE's vectors on the stack" passes "$name" frames "${cc[@]}" \
		-O2 -fomit-frame-pointer -march=armv8.2-a+sve
done
runner=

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
