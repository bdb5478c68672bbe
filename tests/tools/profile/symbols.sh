#!/bin/bash
# SPDX-License-Identifier: MIT
# Names, files and lines, from the ways that code gets built.
# shellcheck source=tests/tools/profile/profiles.bash
. "${top_srcdir:?}/tests/tools/profile/profiles.bash"

want="inner plugin.c:$(line plugin.c inner) heap/scratch
middle plugin.c:$(line plugin.c middle)
outer plugin.c:$(line plugin.c outer)
work plugin.c:$(line plugin.c work)"

# frames PLUGIN: leaves its frames, with lines, in $out.
frames() {
	record a.htr "plugin=./$1"
	run profile a.htr
	out=$(squeezed | sed -n '4s/.* 1 //; 4,7p')
}

# check COMPILER-AND-FLAGS...
check() {
	build p.so "$@"
	frames p.so
	is "$*" "$out" "$want" || diag "$out"
}

for compiler in gcc clang; do
	have $compiler || continue
	check $compiler -g -O0
	check $compiler -g -O2
	check $compiler -gdwarf-4 -O2
	check $compiler -g -O2 -gz -ffunction-sections
	must $compiler -g -gsplit-dwarf -O2 -fPIC -c "$sources/plugin.c" -o split.o
	link_shared p.so $compiler split.o
	frames p.so
	is "$compiler -gsplit-dwarf" "$out" "$want" || diag "$out"

	build p.so $compiler -g -O2 -DDROPPED -ffunction-sections -Wl,--gc-sections
	record a.htr plugin=./p.so
	folded a.htr
	is "$compiler: code that the linker dropped lends no name" "$out" \
		"plugin;work;outer;middle;inner 4242"
done

if have objcopy; then
	build p.so "${cc[@]}" -g -O2
	must objcopy --remove-section=.debug_aranges p.so
	frames p.so
	is "no .debug_aranges" "$out" "$want"

	must objcopy --strip-debug p.so
	record a.htr plugin=./p.so
	folded a.htr
	is "only a symbol table" "$out" "plugin;work;outer 4242"
	must objcopy --strip-all p.so
	record a.htr plugin=./p.so
	folded a.htr
	like "stripped: an address, not the nearest name" "$out" \
		'^plugin;work;p.so\+0x[0-9a-f]+ 4242$'
fi

for flags in '-g -O2' '-g -O0' -O0; do
	have "${cxx[0]}" || break
	read -ra words <<<"$flags"
	link_shared cxx.so "${cxx[@]}" "${words[@]}" "$sources/plugin-cxx.cc"
	record a.htr plugin=./cxx.so
	folded a.htr
	like "C++ $flags is demangled" "$out" \
		';shop::\(anonymous namespace\)::fill;shop::basket<long>::add;operator new 800$'
	run profile a.htr --depth=1 --by=function
	like "and the holder is the caller of new" "$(squeezed)" \
		'^800 B .* 1 shop::basket<long>::add heap'
done

# named SYMBOL WANT
named() {
	build p.so "${cc[@]}" -O0 -DOUTER=placeholder
	must objcopy --strip-debug --redefine-sym "placeholder=$1" p.so
	record a.htr plugin=./p.so
	folded a.htr
	is "$1" "$out" "plugin;work;$2 4242"
}
if have objcopy; then
	named _ZN4mmtk4plan5alloc17h0123456789abcdefE mmtk::plan::alloc
	named _RNvNtCs1234_4mmtk4plan5alloc mmtk::plan::alloc
	named grow.constprop.0.cold grow
	named main.partition main.partition
	named _Zbroken _Zbroken
fi

# Every call in a real program: the lines of each frame, and C's names.
# GNU addr2line 2.40 misses inlined frames in clang's DWARF 5.
if have objdump llvm-addr2line; then
	lookup=$top_builddir/tests/tools/profile/lookup
	objdump -d --no-show-raw-insn "$host" |
		awk '/^[0-9a-f]+ </ { ours = /<htally_/ }
			ours && $2 ~ /^(callq?|blr?)$/ { sub(":", "", $1); print $1 }' >calls
	tidy() { sed -E 's/ \(discriminator.*//; s/^.*:([0-9?]+)$/\1/; s/^\?$/0/; s/\.(part|isra|cold|constprop).*//; s/^0x0*/0x/'; }
	llvm-addr2line -aif -e "$host" <calls | tidy >theirs
	"$lookup" "$host" "$(build_id "$host")" <calls | tidy >ours
	ok "there are calls to compare" test "$(wc -l <calls)" -gt 200
	ok "llvm-addr2line agrees on them all" diff theirs ours
fi

tap_done
