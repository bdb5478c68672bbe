#!/bin/bash
# SPDX-License-Identifier: MIT
# Profiles that list a page again. The answers are worked out by hand.
# shellcheck source=tests/tools/pages/lib.bash
. "${top_srcdir:?}/tests/tools/pages/lib.bash"

# page ADDRESS OBJECT-SIZE NAME...
page() {
	local list
	printf -v list '"%s",' "${@:3}"
	printf '{"address": "%s","object_size": %d,"objects": [%s]}' "$1" "$2" "${list%,}"
}

# gives NAME 'PAGES LIVE-BYTES EMPTY-PAGES DOUBTFUL-PAGES' PAGE...
gives() {
	local key got=()
	pages --json - <<<"${*:3}"
	for key in pages live_bytes empty_pages pages_doubtful; do
		got+=("$(grep -o "\"$key\": [0-9]*" <<<"$out" | sed -n '1s/.* //p')")
	done
	is "$1" "$status:$err:${got[*]}" "0::$2"
}

full=$(page 0x4000 8000 Old Old)
half=$(page 0x4000 8000 garbage Pin)
empty=$(page 0x4000 8000 empty)
gives 'the last listing counts' '1 8000 0 0' "$full" "$half"
gives '... with another object size too' '1 5000 0 0' "$full" \
	"$(page 0x4000 5000 A garbage garbage)"
gives '... and if all its slots are dead' '0 0 1 0' "$full" "$(page 0x4000 8000 garbage garbage)"
gives '... or its only one' '0 0 1 0' "$(page 0x4000 9000 A)" "$(page 0x4000 9000 garbage)"
gives '"empty" leaves a page in doubt' '1 8000 0 1' "$full" "$half" "$empty" "$empty"
gives '... as does an empty list' '1 8000 0 1' "$half" \
	'{"address": "0x4000", "object_size": 8000, "objects": []}'
gives '... until it is listed again' '1 8000 0 0' "$full" "$empty" "$half"
gives '... but not a page that was dead' '0 0 1 0' "$(page 0x4000 8000 garbage garbage)" "$empty"
gives 'a page that is only ever empty' '0 0 1 0' "$empty" "$empty"
gives 'an empty page that fills' '1 8000 0 0' "$empty" "$half"
gives 'a replaced listing is not short of slots' '1 8000 0 0' "$(page 0x4000 16 A A)" "$half"

gives 'an address is a number' '1 8000 0 0' "$full" "$(page 16384 8000 garbage A)"
gives '... also as hexadecimal with no 0x' '2 16000 0 0' \
	"$(page 000001F2A3B4C000 8000 A A)" "$(page 0x1f2a3b4c000 8000 garbage A)" \
	"$(page 0000000000004000 8000 A A)" "$half"
for none in '' '"address": "(nil)",' '"address": null,' '"address": "0x0",'; do
	one="{$none\"object_size\": 8000, \"objects\": [\"A\", \"A\"]}"
	gives "pages with ${none:-no address} all count" '2 32000 0 0' "$one" "$one"
done
stated=${half/'"objects"'/'"page_size": 16384,"objects"'}
gives "an export's pages all count, as in its census" '2 16000 0 0' "$stated" "$stated"
gives "... but one size for the file makes no export" '1 8000 0 0' \
	"{\"page_size\": 16384, \"pages\": [$full,$half]}"
fails 'a replaced listing must still fit' 1 "byte 0: 3 slots .* don't fit" \
	- <<<"$(page 0x4000 8000 A A A)$half"
fails 'a size between two lists' 1 'comes after the pages' \
	- <<<"{\"pages\": [$full], \"page_size\": 4096, \"pages\": []}"

echo "{\"pages\": [$full,$(page 0x8000 8000 B B),$half,$(page 0x8000 8000 empty)]}" >two.json
pages two.json
want=$out
like 'the text has the doubt' "$out" '^In doubt: +1 page \(16.0 KiB\) of those'
is 'a replaced type is gone' "$(grep -Eo '^  (Old|Pin|B):' <<<"$out" | tr -d ' \n')" B:Pin:
pages - < <(gzip <two.json)
is 'gzip in a pipe' "$out" "$want"
heaptally report two.json -o two.html
ok 'the report counts each page once' grep -q '"total":{"pages":2,"bytes":32768,"live":24000}' two.html
ok '... and has the doubt' grep -q '"pagesDoubtful":1[,}]' two.html

# Sanitizers need far more address space.
if [[ ${CFLAGS-} != *-fsanitize* ]]; then
	# within KIB: the total of standard input, read in so much memory.
	within() (
		ulimit -d "$1"
		heaptally pages - | awk '/^Total:/ { print $2 }'
	)
	is 'memory does not grow with the sweeps' \
		"$(yes "$full" | head -n 1000000 | within 8192)" 1
	is 'a small page takes under 50 bytes' \
		"$(seq -f "$(page 0x7f%07.0f000 8000 A B)" 500000 | within 24576)" 500000
fi
tap_done
