#!/bin/bash
# SPDX-License-Identifier: MIT
# What heaptally report takes and refuses. page.sh looks at what it writes.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"
# shellcheck source=tests/tools/report/scenes.bash
. "$top_srcdir/tests/tools/report/scenes.bash"
cd "$tmp" || exit

# refuses NAME STATUS MESSAGE ARGUMENT...
refuses() {
	local err
	err=$("$heaptally" report "${@:4}" 2>&1 >/dev/null)
	like "$1" "$? $err" "^$2 .*$3"
}

ok "a recording gives a report" scene known known sample-bytes=all
ok "the same on standard output" cmp known.html <("$heaptally" report known.htr)
is "which ends" "$(tail -n 1 known.html)" '</html>'
is "it names no other file" \
	"$(grep -Ec '<link|<script src|sourceMappingURL' known.html)" 0

"$heaptally" export --format=julia known.htr -o pages.json 2>/dev/null
gzip -k pages.json
"$heaptally" report - <pages.json >plain.html
ok "a page profile may be gzipped, on standard input" \
	cmp plain.html <("$heaptally" report - <pages.json.gz)
ok "and has its pages" grep -q '"total":{"pages":80,' plain.html

echo old >old.html
head -c 5000 pages.json >cut.json
head -c 5000 known.htr >cut.htr
refuses "a cut page profile" 1 'cut.json: ' cut.json -o old.html
refuses "a cut recording" 1 'cut.htr: ' cut.htr -o old.html
refuses "a missing file" 1 'absent: .*No such file' absent -o old.html
refuses "a report as the source" 1 'known.html: ' known.html -o old.html
refuses "--fresh for a file" 1 'no host to ask' --fresh pages.json -o old.html
refuses "--fresh for a host that is gone" 1 'app' --fresh known.htr -o old.html
is "leave the old report alone" "$(<old.html)" old
refuses "its own source as the output" 1 'it is an input' pages.json -o ./pages.json
ok "which is kept" cmp pages.json <(gzip -dc pages.json.gz)
refuses "a full disk" 1 'No space' known.htr -o /dev/full
refuses "no target" 2 '' -o old.html
mkdir two none
record two/a known
record two/b known
refuses "--fresh for several" 1 'asks one host' --fresh two -o old.html
refuses "a page profile among several" 1 'pages.json: ' two pages.json -o old.html
refuses "an empty folder" 1 'no recording' none -o old.html
cp cut.htr two
refuses "a damaged member is named" 1 'two/cut.htr: ' two -o two.html
ok "and the page says that it lacks one" grep -q '1 of the recordings could not' two.html
mkdir one
cp known.htr one
ok "a folder of one is as that recording" \
	cmp <("$heaptally" report one/known.htr) <("$heaptally" report one)
refuses "a page size of nothing" 2 'page-size' --page-size=0 pages.json

"$top_builddir/examples/collector/collector" -t 1 -n 1000000000 \
	-O record=live.htr,interval=10ms >snapshots &
host=$!
reap "$host"
await test -s snapshots
ok "a running host, by its process id" "$heaptally" report "$host" -o live.html
is "is live, with no census" \
	"$(grep -Eo '"state":"live"|"census":\{' live.html | paste -sd' ')" \
	'"state":"live"'
"$heaptally" report --fresh --timeout=60s "$host" -o live.html
ok "until --fresh asks for one" grep -q '"census":{"pages":\[\[' live.html
ok "which keeps the history" grep -q '"points":\[{[^}]*},{' live.html

tap_done
