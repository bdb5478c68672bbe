#!/bin/bash
# SPDX-License-Identifier: MIT
# The installed command finds the installed preloads, wherever the prefix is.
# shellcheck source=tests/install/prefix.bash
. "${top_srcdir:?run this through make check}/tests/install/prefix.bash"

if [[ ${CFLAGS-} == *-fsanitize=* ]]; then
	skip "a sanitizer's runtime must come first, and so must a preload"
	tap_done
fi

# Installed as configured, since the way from bindir to libdir is compiled in.
ok "make install DESTDIR" env -u MAKEFLAGS "${MAKE:-make}" -C "$top_builddir" \
	install-exec DESTDIR="$tmp/moved"
command=$(find "$tmp/moved" -type f -name heaptally)
like "the preload comes from the moved prefix" \
	"$("$command" run -o r.htr cat /proc/self/maps 2>summary)" \
	" $(realpath "$tmp")/moved/.*/heaptally/heaptally-malloc\.so$"
like "and it counts" "$(<summary)" "allocated .* calls"

for preload in "$prefix"/lib/heaptally/*.so; do
	none "${preload##*/} exports none of the library" \
		"$(nm -D --defined-only "$preload" | grep -E 'htally|preload|launch')"
done
none "the malloc preload needs only libc" "$(objdump -p \
	"$prefix/lib/heaptally/heaptally-malloc.so" |
	awk '$1 == "NEEDED" && $2 !~ /^(libc|libdl|libpthread|ld-)/')"
tap_done
