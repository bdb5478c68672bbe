#!/bin/bash
# SPDX-License-Identifier: MIT
# Builds and runs the manual's C against the installed library. A block with a
# main() is a program. Any other goes where a harness, *.c.in, has the line
# "@doc PAGE TEXT": that is the one block of PAGE that holds TEXT.
# shellcheck source=tests/install/prefix.bash
. "${top_srcdir:?}/tests/install/prefix.bash"
# shellcheck source=tests/docs/manual.bash
. "$top_srcdir/tests/docs/manual.bash"

heaptally=$top_builddir/heaptally
export HEAPTALLY_DIR=$tmp
read -ra cc <<<"${CC:-cc} ${CFLAGS:-} ${LDFLAGS:-}"
blocks "$top_srcdir" "$tmp/blocks"

# fill HARNESS: prints it with its fragments, and notes which those were.
fill() {
	local line page text found
	while IFS= read -r line; do
		[[ $line == @doc* ]] || { printf '%s\n' "$line" && continue; }
		read -r _ page text <<<"$line"
		found=$(grep -lF -- "$text" "$tmp/blocks/$page"/*.c)
		[[ -f $found ]] || { echo "#error not one block has $text" && continue; }
		echo "$found" >>"$tmp/used"
		where "$found" | sed 's/\(.*\):\(.*\)/#line \2 "\1"/'
		sed 's/^\.\.\.$//' "$found"
	done <"$1"
}

# package SOURCE: what pkg-config calls the library that it uses.
package() { grep -oE '<heaptally/(sqlite|lua)' "$1" | tr -d '<' | tr / - | grep -m1 . || echo heaptally; }

# A fragment keeps the page's indentation, whatever surrounds it.
compile() {
	# shellcheck disable=SC2046
	"${cc[@]}" -Wall -Wextra -Werror -Wno-misleading-indentation "$1" -o "$2" \
		$(pkg-config --cflags --libs "$(package "$1")")
}

# build NAME SOURCE: makes ./NAME, unless its adapter is absent.
build() {
	pkg-config --exists "$(package "$2")" ||
		{ skip "not installed: what $(package "$2") needs" && return 1; }
	ok "$1 builds" compile "$2" "${1//[\/:]/-}"
}

harness() {
	fill "$top_srcdir/tests/docs/$1.c.in" >"$1.c"
	build "$1" "$1.c"
}

unused() {
	local block
	for block in $(written "$tmp/blocks" c); do
		grep -q '^int main' "$block" || grep -qxF "$block" "$tmp/used" ||
			{ echo "$(where "$block") is in no harness" && return 1; }
	done
}

rows() { grep -E '^(#|mapped|purpose|limit) '; }
has_census() { [[ $(pkg-config --cflags heaptally) != *NO_CENSUS* ]]; }

if harness collector; then
	out=$(./collector record=gc.htr,interval=1n,sample-bytes=all,census=every)
	is "the callback asks for a collection at its limit, and no sooner" $? 0
	like "32 blocks are mapped" "$out" '^mapped +blocks +total +32 '
	like "10 of 20 blocks survive" "$out" '^purpose +blocks +objects +10 +31 +20 +10 +20 '
	like "each refill polled" "$out" '^sample +22$'
	like "the collection is noted" "$out" '^gc +reclaimed-pages 10$'
	like "every pair is sampled" "$out" '^sampling samples 5120$'
	like "160 stay in the profile" "$out" '^profile +live-bytes 10240$'
	! has_census || like "and they pin 10 pages" "$("$heaptally" pages gc.htr 2>&1)" \
		'^  pair: 6.25% utilization 10 pages'
	like "a bad option is explained" "$(./collector interval=5m 2>&1)" '^interval: .*ms'
fi

if harness allocator; then
	ok "allocator runs" ./allocator record=malloc.htr,sample-bytes=all
	out=$("$heaptally" cat malloc.htr 2>&1)
	like "the object is counted" "$out" '^purpose +heap +objects +0 +- +1000 +1000 '
	like "its sample is freed" "$out" '^profile +live-bytes 0$'
	like "its stack is the fiber's" \
		"$("$heaptally" export -f folded --profile=allocated malloc.htr 2>&1)" 'on_fiber.* 1000$'
	! has_census || like "the turn makes a census" "$("$heaptally" pages malloc.htr 2>&1)" \
		'^  mine: 25.00% utilization'
fi

if harness sqlite; then
	: >app.db
	like "the connection is counted" "$(./sqlite)" '^purpose +heap +open +[1-9]'
fi

ok "every fragment is in a harness" unused

echo 'kept = string.rep("x", 1 << 22)' >script.lua
for block in $(written "$tmp/blocks" c); do
	name=$(where "$block")
	grep -q '^int main' "$block" || continue
	build "$name" "$block" || continue
	program=./${name//[\/:]/-}
	case $name in
	README.md:*)
		is "the README shows what its code prints" "$("$program" 2>&1 | rows)" \
			"$(cat "$tmp"/blocks/README.md/*.text | rows)"
		;;
	docs/recording.md:*)
		like "$name prints the history" "$("$program" gc.htr)" '^[0-9]+ objects 10 '
		;;
	docs/pins.md:*)
		ok "$name runs" "$program"
		like "$name has its pins found" "$("$heaptally" pages pins.htr 2>&1)" \
			'^Worst pin: +main, with 1[4-7]\.[0-9] MiB'
		;;
	docs/hosts.md:*)
		ok "$name runs" "$program" script.lua
		like "$name counts the script's string" "$("$heaptally" cat app.htr 2>&1)" \
			'^purpose +lua +string +0 +- +[0-9]{7} '
		;;
	*) ok "$name runs" "$program" ;;
	esac
done

sed -i 's/htally_count_free(block->purpose, 1)/htally_count_free(1)/' "$tmp"/blocks/docs/embedding.md/*.c
fill "$top_srcdir/tests/docs/collector.c.in" >bad.c
fails "a wrong call, at its line of the page" '^docs/embedding.md:[0-9]+:.*error' compile bad.c bad
echo 'htally_poll(tally, NULL);' >"$tmp/blocks/docs/run.md/0999.c"
fails "a fragment that nothing builds" '^docs/run.md:999 is in no harness' unused

tap_done
