#!/bin/bash
# SPDX-License-Identifier: MIT
# No two holders look the same: in profile, in diff, or in top at any width.
# shellcheck source=tests/tools/terminal.bash
. "${top_srcdir:?}/tests/tools/terminal.bash"
# shellcheck source=tests/tools/top/stacks.bash
. "$top_srcdir/tests/tools/top/stacks.bash"

long=$(printf 'n%.0s' {1..210})
label=${long:0:100}
controls=$(printf '\001%.0s' {1..60})

# All are of one size, so that no figure tells them apart.
sed 's/^/1|4096|/' >rows <<-END
	heap|p||grow,src/net/util.c,40|main,main.c,1
	heap|p||grow,src/disk/util.c,40|main,main.c,1
	heap|p||copy,s.c,5|main,main.c,11
	heap|p||copy,s.c,5|main,main.c,12
	heap|p||${long}Apple,t.cc,7
	heap|p||${long}Pear,t.cc,7
	heap|p||wrap,w.c,1|${long:0:90},w.c,2|load,w.c,3
	heap|p||wrap,w.c,1|${long:0:90},w.c,2|save,w.c,3
	heap|${label}keys||add,a.c,9
	heap|${label}values||add,a.c,9
	young|q||move,m.c,2
	old|q||move,m.c,2
	heap|p||init_all,init,1
	heap|p||init_all,init,2
	heap|p||twin,x.c,1
	heap|p||twin ,x.c,1
	heap|p|${controls}A|typed,y.c,1
	heap|p|${controls}B|typed,y.c,1
	heap|p||alone,src/lone.c,3|main,main.c,4
END
record all.htr <rows

# holders: each row of the first table in $out, on one line and with no spaces.
holders() {
	awk '/\(total\)$/ { exit } on { printf "%s%s", / KiB / ? "\n" : "", $0 }
		/holder$/ { on = 1 }' <<<"$out" | tr -d ' ' | grep .
}
distinct() { sort -u | wc -l; }

for mode in --profile=live --lifetimes; do
	run profile "$mode" --by=line,purpose,type -n 0 all.htr
	is "profile $mode: every row is its own" "$(holders | distinct)" 19
done
like "a folder tells one" "$out" ' grow  src/net/util.c:40 '
like "while frames that agree stay short" "$out" '^ +main  main.c:1$'
like "the end of a long name tells another" "$out" " ${long}Pear  t.cc:7 "
like "or of a type" "$out" '\\001B$'
like "or a place that seemed to be in the name" "$out" ' init_all  init:2 '
is "only names that read the same are numbered" \
	"$(grep -Eo '[a-z]+ +x.*#.*|#.*' <<<"$out" | xargs)" \
	"twin x.c:1 heap/p [no type] #2"
like "a row that is unlike the others stays as it is" "$out" \
	' alone  lone.c:3  heap/p  \[no type\]$'

sed -n 1p rows | record net.htr
sed -n 2p rows | record disk.htr
run diff --by=line net.htr disk.htr
is "diff tells apart holders that are each on one side" \
	"$(grep -Eo '[a-z/]*util.c' <<<"$out" | sort | xargs)" \
	"src/disk/util.c src/net/util.c"

sed -n '1,4p;11,12p;19p' rows | record few.htr
run top few.htr
is "top's plain text" "$(stacks | cut -d' ' -f5- | LC_ALL=C sort)" "$(
	cat <<-'END'
		p alone (lone.c:3) < main
		p copy (s.c:5) < main [via main.c:11]
		p copy (s.c:5) < main [via main.c:12]
		p grow (util.c:40) < main [disk/util.c:40]
		p grow (util.c:40) < main [net/util.c:40]
		q move (m.c:2) [in old]
		q move (m.c:2) [in young]
	END
)"

# top adds up the two types, which leaves 18 rows.
rows_shown() { screen | sed -En 's/^ +[48].00 KiB( +- +[0-9]+)?//p' | tr -d ' '; }
all_differ() {
	[[ $(screen | sed -n '/LIVE/p' | wc -l) == 1 &&
		$(rows_shown | distinct) == 18 ]]
}
for width in 16 24 31 40 69 132 80; do
	# A resized terminal shows the old text, cut, until top draws again.
	open sh -c 'read -r _; exec "$@"' - "$heaptally" top all.htr
	resize "$width" 40
	press Enter
	await matches LIVE
	press 4
	ok "top at $width columns" await all_differ && continue
	diag "$(screen)"
	tap_done
done
shows "a caller past the cut" '\[via load\]'
shows "a name past the cut" '\[\.\.\.n+Pear\]'
shows "a purpose past the cut" '\[\.\.\.n+values\]'

tap_done
