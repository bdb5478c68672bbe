#!/bin/bash
# SPDX-License-Identifier: MIT
# What the lines of a perf map mean, and who is blamed.
# shellcheck disable=SC2119 # those arguments are optional
# shellcheck source=tests/tools/jit/jit.bash
. "${top_srcdir:?}/tests/tools/jit/jit.bash"

generate

# reads TEXT HOLDER: of the 4 MiB, when that is its function's entry.
reads() {
	three 'JS:^caller /app/main.js:40:1' "$1" small >"$beside"
	is "'$1'" "$(holder 4)" "$2"
}

for tier in 'JS:~' 'JS:^' 'JS:+' 'JS:*' "JS:*'" 'LazyCompile:*' 'Function:^' InterpretedFunction:; do
	reads "${tier}fill /app/a.js:5:19" 'fill  a.js:5'
done
reads 'LazyCompile:~fill /app/a.js:5' 'fill  a.js:5'
reads 'JS:^get size /my app/a b.js:7:2' 'get size  a b.js:7'
reads 'JS:^fill file:///app/a%20b%zz.mjs:3:1' 'fill  a b%zz.mjs:3'
reads 'JS:^ /app/a.js:1:62' '/app/a.js:1:62'
reads 'JS:^fill [eval]:1:9' 'fill  [eval]:1'
reads 'JS:grow-3-liftoff' 'grow-3'
reads 'py::Cache.fill:/app/a.py' 'Cache.fill  a.py'
reads 'byte[] app.Cache.fill(int, java.lang.String)' 'app.Cache.fill'
reads 'my own (kind of) name' 'my own (kind of) name'
for library in 'JS:^alloc node:buffer:391:30' 'JS:*f node:internal/util:1:1' \
	'JS:^get /app/node_modules/lru/index.js:9:1' Builtin:ArrayMap 'RegExp:a+b' \
	'py::loads:/usr/lib/python3.12/json/__init__.py' \
	'void java.util.ArrayList.grow(int)' Interpreter; do
	reads "$library" 'caller  main.js:40'
done

three outer 'JS:^fill /app/a.js:5:19' 'JS:*fill /app/a.js:5:19' >"$beside"
run profile --by=line --depth=1 r.htr
like "tiers are one holder" "$out" '^ *6.00 MiB .* fill  a.js:5'
run profile --by=module r.htr
like "whose module is its script" "$out" '^ *6.00 MiB .* /app/a.js'

reused() {
	{ three 'JS:^caller /app/main.js:40:1' "$2" small && entry 1 "$3"; } >"$beside"
	is "$1" "$(holder 4)" "$4"
}
reused "an address that two tiers had" 'JS:^f /a.js:1:1' 'JS:*f /a.js:1:1' 'f  a.js:1'
reused "one that two functions had" 'JS:^f /a.js:1:1' 'JS:*g /a.js:2:1' 'g or f  a.js:2'
folded
like "has a warning" "$err" "several functions at some addresses"
reused "the program's comes first" 'JS:^f /a.js:1:1' 'JS:^g node:fs:2:1' 'f or g  a.js:1'
reused "a stub that has no call there yields" 'JS:*f /a.js:1:1' 'JS:~g /a.js:2:1' 'f  a.js:1'
{ three 'JS:~caller /a.js:9:1' 'JS:*f /a.js:1:1' small && entry 1 'JS:~g /a.js:2:1'; } >"$beside"
is "one that may have does not" "$(holder 4)" 'g or f  a.js:2'
{ three outer a small && entry 1 b && entry 1 c; } >"$beside"
is "more than two" "$(holder 4)" 'c or b or others'

{ three outer large small && printf '%x 5 before\n%x 9 after\n' $((base + 64)) $((base + 70)); } >"$beside"
folded
is_named "an entry holds only its own bytes"

printf '%x 8 JS:~f /a.js:1:1\n' $((base - (100 << 20))) >"$beside"
run export --format=folded r.htr
like "V8's copy of its builtins lies far above what it lists" "$out" \
	';main(;Builtin:\[unlisted\]){2} 6291456$'
printf '%x 8 JS:~f /a.js:1:1\n' $((base - 4096)) >"$beside"
folded
is_unnamed "code just past the last entry is no such copy" "lacks some frames' code"

# form NAME SED-SCRIPT
form() {
	three outer large small | sed "$2" >"$beside"
	folded
	is_named "$1"
}
form CRLF 's/$/\r/'
form "a byte order mark" '1s/^/\xef\xbb\xbf/'
form "0x, as the JVM has it" 's/^/0x0000/; s/ 8 / 0x0008 /'
form "tabs, blanks and empty lines" 's/ /\t /g; s/.*/ & \n/'
form "lines of another form" '1s/^/title\nzz 8 a\n10 8\n1 ffffffffffffffff wraps\n-1 -1 b\n/'
printf %s "$(three outer large small)" >"$beside"
folded
is_named "no last newline, after a clean exit"

{ entry 0 outer && entry 1 large; } >"$beside"
folded
is "code that it lacks stays an address" "$out" "outer;large|outer;$(address 2)"
like "with a warning" "$err" "$beside lacks some frames' code"
three outer large small | iconv -t UTF-16 >"$beside"
folded
is_unnamed "no perf map at all" "lines? not of the form START SIZE NAME"

three outer $'a\e[2J;</script>"\xff' "$(printf '%020000d' 0)" >"$beside"
run profile r.htr
like "a terminal gets hostile text escaped" "$out" 'a\\033\[2J;</script>"\\377'
run export --format=folded r.htr
is "a flame graph gets it as one frame" "$(grep -a ' 4194304$' <<<"$out" |
	sed 's/.*;outer;//' | tr -cd ';' | wc -c)" 0
like "a long name is cut, visibly" "$out" ';0{8000}0*\.\.\. 2097152$'
run report r.htr -o r.html
is "the report keeps it out of its markup" "$status $(grep -ac ';</script>"' r.html)" "0 0"

{
	awk 'BEGIN { for (i = 0; i < 1000000; i++) printf "%x 40 JS:^f%d /a.js:1:1\n", 64 * i, i }'
	three outer large small
} >"$beside"
# A copy of that map would not fit.
out=$(ulimit -d 24000 && "$heaptally" profile r.htr 2>&1)
like "a million entries take no memory" "$out" '4.00 MiB .* large'
yes "$(printf '%x 1000 all' $((base)))" | head -n 1500000 >"$beside"
folded
is_unnamed "endless overlaps are refused" "too many entries that overlap"

generate die
printf %s "$(three outer large sma)" >"$beside"
folded
is "a line that a kill may have cut names nothing" "$out" "outer;large|outer;$(address 2)"

tap_done
