#!/bin/bash
# SPDX-License-Identifier: MIT
# Each shared object calls its own copy of the archive, and may be given an
# instance that another made.

# shellcheck source=tests/install/prefix.bash
. "${top_srcdir:?run this through make check}/tests/install/prefix.bash"
end_if_instrumented
cp "$top_srcdir"/tests/install/cop{y,ies}.c .
read -ra flags < <(pkg-config --cflags --libs heaptally)
plugin() { cc -shared -fPIC copy.c "${@:2}" "${flags[@]}" -o "$1"; }

ok "a plug-in builds" plugin full.so
ok "and one that only counts" plugin small.so -DONLY_COUNTS
ok "and one that links the rest for others" plugin linked.so -DONLY_COUNTS \
	-Wl,-u,htally_thread_init,-u,htally_census_enable
cc copies.c -ldl -o copies
[[ ${flags[*]} == *NO_CENSUS* ]] && all=1 || all=3

like "it exports the library's functions" "$(nm -D full.so)" ' T htally_new$'
none "and leaves none for the dynamic linker to find" \
	"$(readelf -rW full.so small.so | grep htally_)"
is "one that only counts takes nothing from one loaded later" \
	"$(./copies ./full.so ./full.so ./small.so)" "$all"
is "an instance from one that lacks a part is safe in one that has it" \
	"$(./copies ./small.so ./full.so)" 0
is "and complete if the maker links the part" "$(./copies ./linked.so ./full.so)" "$all"
is "any copy can end another's instance" "$(./copies ./full.so ./small.so)" 0

# ld before 2.40 refuses that in a shared object.
readelf -sW "$prefix"/lib/*.a | awk '$6 == "PROTECTED" { print $8 }' | sort -u >protected
ok "the archive's functions are protected" grep -qx htally_poll protected
none "and it takes the address of none directly" "$(readelf -rW "$prefix"/lib/*.a |
	awk '$3 == "R_X86_64_PC32" { print $5 }' | sort -u | comm -12 - protected)"
tap_done
