#!/bin/bash
# SPDX-License-Identifier: MIT
# diff, between recordings, live hosts and saved text.
# shellcheck source=tests/tools/hosts.bash
. "${top_srcdir:?}/tests/tools/hosts.bash"

rows() { awk 'NR > 1 { $1 = $1; print }' <<<"$out"; }

start record=live.htr,log-file=log,log-format=text "map 1000" "count same 5" \
	"count falls 600" "count a b 1" sample
"$heaptally" cat "$pid" >before.txt
cp live.htr before.htr
tell "$pid" "count falls -512" "count a b 3" "count new 64" "gauge depth -9" \
	sample
want='purpose heap falls 600 88 -512 4096 -2.00 MiB
purpose heap new 0 64 +64 4096 +256 KiB
purpose heap a\040b 1 4 +3 4096 +12.0 KiB
gauge - depth 0 -9 -9 - -'

run diff before.htr live.htr
is "two recordings, largest change first" "$status/$err/$(rows)" "0//$want"
run diff before.txt "$pid"
is "saved text and a process" "$(rows)" "$want"
run diff - "$pid" <before.txt
is "standard input" "$(rows)" "$want"
run diff <(sleep 0.2 && cat before.txt) "$pid"
is "a slow pipe" "$(rows)" "$want"
run diff before.txt log
is "a log's last snapshot" "$(rows)" "$want"
sed 's/$/\r/; s/4096/4096 extra/; $a future line' before.txt >later.txt
run diff later.txt "$pid"
is "CRLF, more columns and new kinds of line" "$(rows)" "$want"

run diff "$pid" before.txt
like "a row that goes" "$(rows)" "^purpose heap new 64 0 -64 "
run diff "$pid" "$pid"
is "no change" "$status/$(rows)" 0/
run diff before.txt "$pid" --all
like "--all has unchanged rows" "$(rows)" "^purpose heap same 5 5 0 4096 0 B$"

sed 's/4096$/512/' before.txt >small.txt
run diff before.txt small.txt
is "unlike units are not subtracted" "$(rows | grep same)" \
	"purpose heap same 5 0 -5 4096 -20.0 KiB
purpose heap same 0 5 +5 512 +2.50 KiB"

run diff <(cat before.txt && echo "gauge g -9223372036854775808") \
	<(cat before.txt && echo "gauge g 9223372036854775807")
like "the widest change" "$(rows)" ' \+18446744073709551615 '

bad() {
	run diff - before.txt
	failed "$1" 1 "standard input: .*$2"
}
bad "cut in a line" "cut short" < <(head -c -2 before.txt)
bad "cut before the table" "cut short" < <(head -n 3 before.txt)
bad "a damaged row" "line 7: .*damaged" < <(sed '7s/ 1000 / x /' before.txt)
bad "a newer version" newer < <(sed 1s/1.0/2.0/ before.txt)
bad "several hosts" "several hosts" < <(sed '1a host a 1 0' before.txt)
bad "endless zeros" "not a text snapshot" </dev/zero
bad "endless rows" "too many" < <(cat before.txt && yes "gauge g 1")

tap_done
