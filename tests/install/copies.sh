#!/bin/bash
# SPDX-License-Identifier: MIT
# Each shared object calls its own copy of the archive, and may be given an
# instance that another made.

# shellcheck source=tests/install/prefix.bash
. "${top_srcdir:?run this through make check}/tests/install/prefix.bash"
end_if_instrumented
cp "$top_srcdir"/tests/install/{copy,copies,beside}.c .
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
	"$(readelf -rW full.so small.so | grep htally_ | grep -v '_part\.')"
is "one that only counts takes nothing from one loaded later" \
	"$(./copies ./full.so ./full.so ./small.so)" "$all"
is "an instance from one that lacks a part is safe in a later one that has it" \
	"$(./copies ./small.so ./full.so ./small.so)" 0
is "and complete if the maker links the part" \
	"$(./copies ./linked.so ./full.so ./linked.so)" "$all"
is "or if the other came first" "$(./copies ./small.so ./full.so)" "$all"
LC_ALL=C sed 's/_part\.[0-9]/_part.x/g' small.so >other.so
is "but not if that is of another version" "$(./copies ./other.so ./full.so)" 0
is "any copy can end another's instance" "$(./copies ./full.so ./small.so)" 0

# beside LIBRARY-FLAG PROGRAM-FLAG... LINKER-FLAG: prints what the program did.
beside() {
	plugin libcopy.so "$1" "${*: -1}" &&
		cc beside.c "${@:2}" -L. -lcopy "${flags[@]}" -o beside &&
		LD_LIBRARY_PATH=. ./beside
}

for linker in bfd gold lld; do
	have "ld.$linker" || continue
	use=-fuse-ld=$linker
	plugin "small-$linker.so" -DONLY_COUNTS "$use"
	is "$linker: a plug-in that lacks parts works alone" \
		"$(./copies "./small-$linker.so" "./small-$linker.so")" 0
	is "$linker: a library samples on its program's instance" \
		"$(beside -DONLY_USES -pie "$use")" "$all"
	is "$linker: also if that is not position-independent" \
		"$(beside -DONLY_USES -fno-pie -no-pie "$use")" "$all"
	is "$linker: a program samples, with htally_new() from a library" \
		"$(beside -DONLY_COUNTS -DSAMPLES "$use")" 1
done

# ld before 2.40 refuses that in a shared object.
readelf -sW "$prefix"/lib/*.a | awk '$6 == "PROTECTED" { print $8 }' | sort -u >protected
ok "the archive's functions are protected" grep -qx htally_poll protected
none "and it takes the address of none directly" "$(readelf -rW "$prefix"/lib/*.a |
	awk '$3 == "R_X86_64_PC32" { print $5 }' | sort -u | comm -12 - protected)"
tap_done
