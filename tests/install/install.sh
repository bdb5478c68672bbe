#!/bin/bash
# SPDX-License-Identifier: MIT
# What make install leaves: files, symbols and headers.

# shellcheck source=tests/install/prefix.bash
. "${top_srcdir:?run this through make check}/tests/install/prefix.bash"

archive=$prefix/lib/libheaptally.a
headers=$prefix/include/heaptally
modules=("$prefix"/lib/pkgconfig/*.pc)
read -ra cflags < <(pkg-config --cflags "${modules[@]}")

ok "the archive is installed" test -s "$archive"
none "every public header is installed" "$(cd "$top_srcdir/include/heaptally" &&
	comm -13 <(ls "$headers") <(ls -- *.h))"
for module in "${modules[@]}"; do
	ok "${module##*/} is valid" pkg-config --validate "$module"
done
is "heaptally.pc names the prefix given to make" \
	"$(pkg-config --variable=libdir heaptally)" "$prefix/lib"
is "heaptally.pc has the package's version" \
	"#define PACKAGE_VERSION \"$(pkg-config --modversion heaptally)\"" \
	"$(grep 'define PACKAGE_VERSION' "$top_builddir/config.h")"

# The hosts' archives too. Compilers add helpers, with a dot in their names.
nm -g --defined-only "$prefix"/lib/*.a | awk 'NF == 3 && $3 !~ /\./' >symbols
awk '$2 == "T" { print $3 }' symbols | sort -u >functions
ok "the archive defines htally_new" grep -qx htally_new functions
none "every global symbol starts with htally_" "$(grep -v ' htally_' symbols)"
none "the delay hooks are not in the product" "$(grep htally_delay symbols)"

cat "$headers"/*.h | grep -v '^#' | tr '\n' ' ' |
	grep -oE 'HTALLY_INLINE [^(;]*\(' | grep -oE 'htally_\w+\($' |
	tr -d '(' | sort -u >inline
ok "the inline functions were found" grep -qx htally_count_alloc inline
none "each inline function is also a real symbol" \
	"$(comm -23 inline functions)"

if have gcc; then
	printf '#include "%s"\n' "$headers"/*.h >all.c
	gcc "${cflags[@]}" -fsyntax-only -aux-info prototypes -MD -MF read all.c
	sed -En 's/.* extern [^(]*\b(htally_\w+) \([^*].*/\1/p' prototypes |
		sort -u >declared
	ok "the prototypes were found" grep -qx htally_poll declared
	none "each declared function is defined" "$(comm -23 declared functions)"
	none "no header brings in liburcu, CK or config.h" \
		"$(grep -oE '/(urcu[^ ]*|ck_\w+\.h|config\.h)' read)"
fi

# alone COMPILER LANGUAGE STANDARD: each header first, and twice.
alone() {
	local header sources=()
	for header in "$headers"/*.h; do
		header=${header##*/}
		sources+=("alone-${header%.h}")
		printf '#include <heaptally/%s>\n' "$header"{,} >"${sources[-1]}"
	done
	have "$1" || return
	ok "$1 -std=$3 takes each header alone" "$1" -std="$3" -pedantic \
		-Wall -Wextra -Wshadow -Wundef -Wconversion -Werror \
		"${cflags[@]}" -fsyntax-only -x "$2" "${sources[@]}"
}

alone gcc c c11
alone clang c c11
alone g++ c++ c++11
alone clang++ c++ c++11

# As an FFI caller sees them: by number, and through the archive's symbols.
{
	echo '#include <heaptally/heaptally.h>'
	echo 'int main(void) { return htally_sizeof(0) || htally_alignof(1000)'
	sed -En 's/^\tHTALLY_STRUCT_(\w+) = ([0-9]+),/\2 struct htally_\L\1/p' "$headers/layout.h" |
		while read -r number type; do
			echo "|| htally_sizeof($number) != sizeof($type)"
			echo "|| htally_alignof($number) != _Alignof($type)"
		done
	echo '; }'
} >layout.c
read -ra cc <<<"${CC:-cc} ${CFLAGS:-} ${LDFLAGS:-}"
layouts() { "${cc[@]}" "${cflags[@]}" layout.c "$archive" -o layout && ./layout; }
ok "FFI callers get each struct's size and alignment" layouts
like "of which a thread's is one" "$(<layout.c)" 'sizeof\(struct htally_thread\)'

ok "make uninstall" make_in_prefix uninstall
none "it leaves no file" "$(find "$stage" ! -type d)"
tap_done
