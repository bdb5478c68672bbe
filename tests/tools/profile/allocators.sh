#!/bin/bash
# SPDX-License-Identifier: MIT
# The holder is the program's function, whatever allocates for it.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"
# shellcheck source=tests/tools/profile/pprof.bash
. "$top_srcdir/tests/tools/profile/pprof.bash"

sources=$top_srcdir/tests/tools/profile
read -ra cc <<<"${CC:-cc}"
read -ra cxx <<<"${CXX:-c++}"
unset HEAPTALLY_ALLOCATORS HEAPTALLY_LIBRARIES

record_all() { record -q -O sample-bytes=all,budget=off -- "$@"; }

# holders LEAST: "BYTES NAME" for each that has so much, the largest first.
holders() {
	"$heaptally" export --format=folded --trim --raw r.htr 2>/dev/null |
		awk -v least="$1" '
		{ bytes = $NF; sub(/ [0-9]+$/, ""); sub(/.*;/, ""); sum[$0] += bytes }
		END { for (name in sum) if (sum[name] >= least) print sum[name], name }' |
		sed 's/+0x[0-9a-f]*$/+ADDRESS/' | sort -rn
}

planted='100000 holds_rows
90000 holds_buffer
85000 holds_header
80000 holds_key
70000 holds_scalar
60000 holds_object
50000 holds_widget
40000 holds_inlined
30000 holds_copy'

must "${cc[@]}" -D_GNU_SOURCE -O2 -fno-builtin -rdynamic -s "$sources/pools.c" -o pools
record_all ./pools
is "stripped: an allocator's unnamed frames are skipped, and no others" \
	"$(holders 9000)" "2000000 pools+ADDRESS
$planted
20000 pools+ADDRESS
9000 pools+ADDRESS"

must "${cc[@]}" -D_GNU_SOURCE -O2 -fno-builtin -g "$sources/pools.c" -o pools
record_all ./pools
is "with DWARF; libc is skipped; a handler is not the allocator's" \
	"$(holders 9000)" "2000000 new_block
$planted
20000 formatted
9000 holds_in_handler"
is "an export is whole unless trimmed" "$(stacks_hold ';palloc;from_context')" 100000

is "what an allocator calls goes with it" \
	"$(HEAPTALLY_ALLOCATORS='other, shop_*' holders 2000000)" "2000000 holds_stock"
is "what a library calls does not" \
	"$(HEAPTALLY_LIBRARIES='shop_*,new_block' holders 2000000)" "2000000 from_context"
like "a built-in one can be taken off the list" \
	"$(HEAPTALLY_ALLOCATORS=-zmalloc holders 9000)" '^80000 zmalloc$'
like "with nothing left, the stack is whole" \
	"$(HEAPTALLY_ALLOCATORS='*' holders 9000)" '^80000 zmalloc$'

# blames NAME TEXT
blames() {
	is "$1 follows the list" \
		"$(grep -c -m 1 holds_stock <<<"$2")/$(grep -c 'shop_take\|new_block' <<<"$2")" 1/0 ||
		diag "$2"
}
export HEAPTALLY_ALLOCATORS=shop_take
record -O sample-bytes=all -- ./pools
blames run "$err"
for command in explain profile top 'export -f folded --trim'; do
	read -ra words <<<"$command"
	run "${words[@]}" r.htr
	blames "${words[0]}" "$out"
done
if have_pprof; then
	run export --trim --raw -o r.pb.gz r.htr
	pprof -top -unit=B -nodefraction=0 r.pb.gz
	blames pprof "$out"
	like "and loses an inlined allocator too" "$out" '^ *40000B .* holds_inlined'
fi
mv r.htr after.htr
record_all true
run diff r.htr after.htr
blames diff "$out"
unset HEAPTALLY_ALLOCATORS

for flags in '-O2 -g' -O0; do
	have "${cxx[0]}" || break
	read -ra words <<<"$flags"
	must "${cxx[@]}" "${words[@]}" "$sources/owners.cc" -o owners
	record_all ./owners
	is "C++ $flags" "$(holders 60000 | grep -v libstdc++ | sed 's/... / /')" \
		$'90 core::load\n80 fill_arena\n70 fill_string\n60 visit'
done

# The demangler's own spelling, at -O0, is the model for ours.
for flags in '-O2 -g' '-O2 -gdwarf-4 -gsplit-dwarf' '-O0 -g'; do
	have g++ || break
	read -ra words <<<"$flags"
	must g++ "${words[@]}" "$sources/lambdas.cc" -o lambdas
	record_all ./lambdas
	is "g++ $flags: local functions have their scopes" \
		"$(holders 40000 | grep -v libstdc++ | sed 's/lambda()/lambda/; s/main()/main/')" \
		'90000 shop::till::open()::{lambda#1}::operator()
80000 shop::till::open()::{lambda#2}::operator()
70000 deliver()::{lambda#1}::operator()
60000 shop::(anonymous namespace)::shelf::load
50000 shop::(anonymous namespace)::cart::load
40000 main::{lambda#1}::operator()'
done
for build in 'g++ -O2 -g1' 'g++ -O2' 'clang++ -O2 -gline-tables-only'; do
	read -ra words <<<"$build"
	have "${words[0]}" || continue
	must "${words[@]}" "$sources/lambdas.cc" -o lambdas
	record_all ./lambdas
	is "$build: lambdas stay apart" \
		"$(holders 40000 | grep -E 'lambda|[$]_' | cut -d' ' -f1 | xargs)" \
		'90000 80000 70000 40000'
	[[ $build == *-g* ]] || continue
	is "$build: and generic ones" \
		"$(holders 20000 | grep -F 'operator()<int>' | cut -d' ' -f1 | xargs)" '30000 20000'
done

for flags in '-O -g' -O '-Copt-level=0 -Csymbol-mangling-version=v0'; do
	have rustc || break
	read -ra words <<<"$flags"
	must rustc "${words[@]}" "$sources/owners.rs" -o owners
	record_all ./owners
	is "Rust $flags" "$(holders 100000 | cut -d' ' -f2- | sort)" \
		'<alloc::string::String as owners::Pad>::pad
<owners::Sheet as core::clone::Clone>::clone
owners::called_back
owners::hashed
owners::sorted'
done

if have perl; then
	# shellcheck disable=SC2016 # Perl's variable
	record -q -- perl -MPOSIX -e '$s = "x"; $s x= 50_000_000; POSIX::_exit(0)'
	like "Perl's interpreter" "$(holders 40000000)" ' Perl_sv_grow'
fi

tap_done
