#!/bin/bash
# SPDX-License-Identifier: MIT
# heaptally pages on page profiles. The answers are worked out by hand.
# shellcheck source=tests/tools/pages/lib.bash
. "${top_srcdir:?}/tests/tools/pages/lib.bash"

# page OBJECT-SIZE NAME...: as Julia writes it, filled up with garbage.
# It is page number $at, from 0 to 9.
page() {
	local size=$1 names=("${@:2}") list
	while ((${#names[@]} < 16376 / size)); do names+=(garbage); done
	printf -v list '"%s",' "${names[@]}"
	printf '{"address": "0x7f00000%d4000","object_size": %d,"objects": [%s]}' \
		"${at:-0}" "$size" "${list%,}"
}

# heap NAME: Task pins two pages, NAME one, and they share one.
heap() {
	printf '{"pages": [%s,%s,%s,%s,%s]}' "$(page 2000 Task)" \
		"$(at=1 page 2000 garbage Task Task)" "$(at=2 page 2000 "$1" Task)" \
		"$(at=3 page 4000 "$1" "$1" "$1" "$1")" \
		'{"address": "0x7f0000008000","object_size": 16,"objects": ["empty"]}'
}
heap 'Main.var"#f#1"{Int64}' >julia.json
heap 'Main.var\"#f#1\"{Int64}' >valid.json

want='Total:      4 pages (64.0 KiB) with live objects
Empty:      1 page (16.0 KiB) more, left out of all other figures
Live:       25.4 KiB (39.67%)
Waste:      38.6 KiB (60.33%)
Freeable:   2 pages (32.0 KiB) by compaction
Worst pin:  Task, with 26.1 KiB of the waste

Types, by page count:
  Task: 20.35% utilization 3 pages (48.0 KiB)
      alone pins 2 pages (32.0 KiB), wasting 26.1 KiB
  Main.var"#f#1"{Int64}: 61.04% utilization 2 pages (32.0 KiB)
      alone pins 1 page (16.0 KiB), wasting 384 B

Size classes, by page count:
  2000 bytes: 20.35% utilization 3 pages (48.0 KiB)
      wastes 38.2 KiB; compaction would free 2 pages (32.0 KiB)
  4000 bytes: 97.66% utilization 1 pages (16.0 KiB)

Occupancy, in pages:
   0-10%         0
  10-20%         1 ####################
  20-30%         2 ########################################
  30-40%         0
  40-50%         0
  50-60%         0
  60-70%         0
  70-80%         0
  80-90%         0
  90-100%        1 ####################'

# same NAME ARG...
same() {
	pages "${@:2}"
	is "$1" "$status:$err:$out" "0::$want"
}
same "Julia's raw names" julia.json
same 'the same as valid JSON' valid.json
same 'standard input' - <julia.json
same 'a pipe by name' <(cat julia.json)
same 'gzip, whatever the name' <(gzip <julia.json)
same 'gzip in two members' - < <(head -c 99 julia.json | gzip; tail -c +100 julia.json | gzip)
same 'a BOM and CRLF' <(printf '\xef\xbb\xbf'; sed 's/,"/,\r\n"/g; s/$/\r\n/' julia.json)
same 'trailing commas' <(sed 's/"]}/",],}/g; s/}]}$/},],}/' julia.json)
same 'sizes as 2000.0' <(sed 's/000,/000.0,/g' julia.json)
same 'the default, named' --page-size=16KiB julia.json
pages -o report julia.json
is '-o writes a file' "$out$(<report)" "$want"

if have jq; then
	same 'after jq .' <(jq . valid.json)
	same 'with keys reversed' <(jq -c '.pages[] |= {objects, object_size}' valid.json)
	same 'a bare list' <(jq .pages valid.json)
	same 'bare pages' <(jq -c '.pages[]' valid.json)
	is '--json' "$(heaptally pages --json julia.json | jq -c '[.pages, .live_bytes,
		.waste_bytes, .freeable_pages, .empty_pages, .occupancy[2],
		(.types[] | [.name, .pages, .utilization, .live_bytes, .pinned_pages]),
		(.size_classes[] | [.object_size, .freeable_pages])]')" \
		'[4,26000,39536,2,1,2,["Task",3,0.203451,8000,2],["Main.var\"#f#1\"{Int64}",2,0.610352,18000,1],[2000,2],[4000,0]]'
	is 'JSON of bad bytes' "$(page 16 $'\xc1\xae\e\\' | heaptally pages --json - |
		jq -r '.types[0].name')" $'\\301\\256\e\\'
	is 'two spellings are one type' "$(page 16 '\ud83d\ude00\/' $'\xf0\x9f\x98\x80/' |
		heaptally pages --json - | jq -c '[.types[] | .objects, .pinned_pages]')" '[2,1]'
	is 'no pages, as JSON' "$(heaptally pages --json - <<<'{"pages": []}' |
		jq -c '[.pages, .live_bytes, .types]')" '[0,0,[]]'
fi

pages <(page 400 Task '' $'\e[2J\n\xff')
like 'one bare page' "$out" '^  Task: 7.32% utilization 1 pages \(16.0 KiB\)$'
like 'an empty name shows' "$out" '^  "": 7.32%'
like 'a name cannot steer the terminal' "$out" '^  \\033\[2J\\012\\377: 7.32%'

long=$(printf 'x%0300000d' 0)
page 400 T{1..24} "$long" "$long" >many.json
pages many.json
is 'a long list is cut' "$(grep -c '^  T' <<<"$out")" 19
like '... with a note' "$out" '^  \.\.\. and 5 more; --all lists them$'
like 'a long name is cut' "$out" '^  x0{100,200}\.\.\.: '
pages --all many.json
is '--all lists all' "$(grep -c '^  T' <<<"$out")" 24
is '--all shows whole names' "$(sed -n 's/^  \(x0*\): .*/\1/p' <<<"$out" | wc -c)" 300002

small='{"object_size": 2000, "objects": ["A", "garbage"]}'
pages - <<<"$small"
like 'slots for a smaller page' "$status:$err" '^0:.*contradict a page size of 16.0 KiB.*--page-size=4096$'
pages --page-size=4k - <<<"$small"
like '... and the flag settles it' "$err$out" '^Total: +1 page \(4.00 KiB\)'
pages <(page 2000 A; echo "$small")
like 'some pages short of slots' "$err" '1 of 2 pages list fewer slots.*--page-size'
fails 'slots for a larger page' 1 "byte 11: 8 slots of 2000 bytes don't fit in a page of 4096 bytes; try --page-size=16384" \
	--page-size=4K julia.json
pages --page-size=1M - <<<"{\"page_size\": 8192, ${small#\{}"
like 'a stated size wins' "$out" '^Total: +1 page \(8.00 KiB\)'
like '... with a note' "$err" 'page-size is ignored'
pages - <<<"{\"page_size\": 4096, \"pages\": [$small], \"pages_lost\": 7}"
like 'a size for the whole file' "$out" '^Total: +1 page \(4.00 KiB\)'
like 'losses are passed on' "$err" 'lacks 7 of the pages.*census-space'

# refused NAME REGEX TEXT
refused() { fails "$1" 1 "standard input: $2" - < <(printf '%b' "$3"); }
refused 'an empty file' 'byte 0: the file is empty' ''
refused 'a foreign file' "byte 0: expected a recording, or .* found the byte 0x7f" '\177ELF'
refused 'other JSON' 'byte 1: not a page profile' ' {"snapshot": {"nodes": [1]}}'
refused 'our own answer' "byte 10: expected a list of pages, found '4'" '{"pages": 4}'
refused 'UTF-16' 'byte 0: the file is UTF-16' '\xff\xfe{\0'
refused 'two profiles' 'byte 13: expected the end of the file' '{"pages": []}{"pages": []}'
refused 'no object size' 'byte 1: a page has no "object_size"' '[{"objects": ["A"]}]'
refused 'a negative size' 'byte 16: "object_size" is not a whole number' '{"object_size": -8, "objects": []}'
refused 'a size of 0' 'byte 0: a page has slots of 0 bytes' '{"object_size": 0, "objects": ["A"]}'
refused 'a slot that is no name' "byte 36: expected a name in quotes, or ']', found 'n'" \
	'{"object_size": 8, "objects": ["A", null, "B"]}'
refused 'a lost comma' "byte 35: expected ',' or ']'" '{"object_size": 8, "objects": ["A" "B"]}'
refused 'a hole' 'byte 33: .*a zero byte' '{"object_size": 8, "objects": ["A\0\0B"]}'
refused 'a size that comes late' '.*--page-size=4096' "{\"pages\": [$small], \"page_size\": 4096}"
fails 'a cut file' 1 'byte 200: the file is cut short' <(head -c 200 julia.json)
fails 'a cut file, and another after it' 1 'byte 72: .*runs into the next page' \
	<(head -c 75 julia.json; cat julia.json)
fails 'cut gzip' 1 'after unzipping: the gzip data is cut short' <(gzip <julia.json | head -c -4)
# As zlib 1.3.2, which forgets the error at a read that gives nothing.
read -ra cc <<<"${CC:-cc}"
ok 'a forgetful zlib builds' "${cc[@]}" -shared -fPIC -o forget.so -xc - -ldl <<'END'
#define _GNU_SOURCE
#include <dlfcn.h>
#include <zlib.h>
int gzread(gzFile file, voidp to, unsigned int size)
{
	int (*next)(gzFile, voidp, unsigned int) = dlsym(RTLD_NEXT, "gzread");
	void (*clear)(gzFile) = dlsym(RTLD_NEXT, "gzclearerr");
	const int got = next(file, to, size);

	if (!got)
		clear(file);
	return got;
}
END
gzip <julia.json | head -c -4 >cut.gz
ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$PWD/forget.so \
	fails 'cut gzip, with that zlib' 1 'the gzip data is cut short' cut.gz
fails 'damaged gzip' 1 'the gzip data is damaged' <(gzip <julia.json | head -c -8; echo 12345678)
fails 'a name with no end' 1 'byte 13: a name has no end within 16 MiB' \
	<(printf '{"objects": ["'; head -c 20M /dev/zero | tr '\0' x)
fails 'a missing file' 1 'absent.json: .*No such file' absent.json
fails 'a directory' 1 'a directory' .
fails 'a page size of 0' 2 'page-size' --page-size=0 julia.json
fails 'no operand' 2 'missing operand'

"$top_builddir/tests/tools/pages/generate" 6 julia >big.json
pages big.json
is 'no progress without a terminal' "$status:$err" 0:
if have script; then
	like 'progress on a terminal' "$(script -qec "'$top_builddir/heaptally' pages -o report big.json" \
		/dev/null </dev/null)" $'heaptally: read [0-9.]+ MiB \\([0-9]+%\\).*\r +\r$'
fi

# Sanitizers need far more address space.
if [[ ${CFLAGS-} != *-fsanitize* ]]; then
	# Each copy has addresses of its own.
	copies() {
		for i in {10..29}; do
			head -c -2 big.json | tail -c +12 | sed "s/\"0x7f/\"0x$i/g"
		done
	}
	one=$(heaptally pages big.json | awk '/^Total:/ { print $2 }')
	like '120 MB stream through 32 MiB of data' "$(
		ulimit -d 32768
		copies | heaptally pages -
	)" "^Total: +$((20 * one)) pages"
fi
tap_done
