#!/bin/bash
# SPDX-License-Identifier: MIT
# The counts of arm64, from their disassembly. Nothing is hoisted out of these calls.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"

cat >"$tmp/counts.c" <<'END'
#include <heaptally/local.h>
typedef struct htally_purpose *purpose;
void cpu_alloc(purpose p, uint64_t n) { htally_count_alloc(p, n); }
void cpu_free(purpose p, uint64_t n) { htally_count_free(p, n); }
void local_alloc(struct htally_local *l, purpose p, uint64_t n) { htally_local_alloc(l, p, n); }
void local_free(struct htally_local *l, purpose p, uint64_t n) { htally_local_free(l, p, n); }
END

# path FUNCTION: its instructions up to the first return, which is the fast path.
path() {
	aarch64-linux-gnu-objdump -d --no-show-raw-insn "--disassemble=$1" "$tmp/counts.o" |
		awk '$2 == "ret" { exit } /^ *[0-9a-f]+:/ { print $2, $3 }'
}

# check COMPILER FUNCTION MOST BARRIER
check() {
	local code count
	code=$(path "$2")
	count=$(wc -l <<<"$code")
	ok "$1, $2: $count instructions, of at most $3" test "$count" -le "$3" || diag "$code"
	none "$1, $2: no call, jump or atomic" \
		"$(grep -E '^(bl|b |br|(ld|st)(add|clr|set|eor|[al]?x[rp])|cas|swp)' <<<"$code")"
	like "$1, $2: dmb $4 comes before the stp" "$(xargs <<<"$code")" "dmb $4 .* stp x16"
}

for cc in aarch64-linux-gnu-gcc 'clang --target=aarch64-linux-gnu'; do
	[[ $cc != clang* ]] || command -v clang >/dev/null || continue
	read -ra words <<<"$cc"
	ok "${cc%% *} compiles them" "${words[@]}" -O2 -fPIC -I"$top_srcdir/include" -c "$tmp/counts.c" \
		-o "$tmp/counts.o" || continue
	check "${cc%% *}" cpu_alloc 20 ishst
	check "${cc%% *}" cpu_free 20 ish
	check "${cc%% *}" local_alloc 12 ishst
	check "${cc%% *}" local_free 12 ish
done
tap_done
