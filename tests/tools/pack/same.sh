#!/bin/bash
# SPDX-License-Identifier: MIT
# Without the binaries, each command says of a pack what it said of the recording.
# shellcheck source=tests/tools/pack/pack.bash
. "${top_srcdir:?}/tests/tools/pack/pack.bash"

have python3 "${cc[0]}" || tap_done
mkdir plain packed again
cp "$host" app
host=$tmp/app
build p.so "${cc[@]}" -g -O2
record plain/a plugin=./p.so keep=20 label=red keep=5 rest=1 script=leaf \
	deep=100 spike=90000 rest=1 churn=10
record plain/b plugin=./p.so plugin=./p.so keep=70 rest=1
must "$top_builddir/tests/tools/pages/host" once "record=$tmp/plain/census"
# The default options, and a host that was killed in a collection.
start "record=$tmp/plain/killed" "count cache 5000" sample "gc-start full 10"
slay "$pid"
# Both folders have the same names, so that the outputs can be the same.
for name in a b census killed; do pack "plain/$name" -o "packed/$name"; done

commands=(
	"cat a" "cat killed" "top --plain a" "top --plain --baseline=b a"
	"top --plain killed" "explain a" "explain --json a b" "explain killed"
	"check --max-peak=1K a" "check --baseline=b --max-growth=1% a"
	"profile a" "profile --by=line --profile=allocated a b"
	"profile --by=module,label --profile=peak a" "profile --at=1s a"
	"diff a b" "diff --from=1s a" "report a" "report census" "pages census"
	"pages --json census" "export --format=julia census"
	"export --every=1ms a"
)
for format in $("$heaptally" export --help |
	sed -n '/^Formats:/,$s/^  \([a-z-]*\) .*/\1/p'); do
	commands+=("export --format=$format a")
done
# all_in FOLDER: leaves what each command says there in FOLDER.NUMBER.
all_in() {
	local i words
	for i in "${!commands[@]}"; do
		read -ra words <<<"${commands[i]}"
		(cd "$1" && said "${words[@]}") >"$1.$i"
	done
}
# agree NAME FOLDER
agree() {
	local i differ=()
	all_in "$2"
	for i in "${!commands[@]}"; do
		cmp -s "plain.$i" "$2.$i" || differ+=("${commands[i]};")
	done
	none "$1" "${differ[*]}"
}

all_in plain
is "the commands work, but for two checks and a profile as a census" \
	"$(grep -h '^status [^0]' plain.* | sort | xargs)" "status 1 status 3 status 3"
folded plain/a
like "and have inlined frames to name" "$out" '^plugin;work;outer;middle;inner 4242$'

mkdir away
mv app p.so away
run profile plain/a
like "a recording loses its names with the binaries" "$err" 'p.so is missing'
agree "a pack does not" packed

build p.so "${cc[@]}" -g -O0 -DOUTER=impostor
cp "$heaptally" app
for name in a b census killed; do pack "packed/$name" -o "again/$name"; done
agree "nor a pack of a pack, with other binaries at those paths" again

for name in a census killed; do
	ok "a second reader gets '$name' back, byte for byte" \
		cmp "plain/$name" <(forge extract "again/$name")
done

rm p.so
cp away/app app
run pack plain/b -o lacking
like "packing warns of a missing binary" "$status $err" '^0 .*warning: .*p.so is missing'
folded plain/b
wanted=$out/$err
cp away/p.so .
folded lacking
is "so does reading, whatever is there by then" "$out/$err" "$wanted"
pack lacking -o lacking-still
folded lacking-still
is "and after packing it again" "$out/$err" "$wanted"
rm p.so
HEAPTALLY_DEBUG_PATH=$tmp/away pack lacking -o mended
folded mended
like "the warning's advice works" "$out" '^plugin;work;outer;middle;inner 8484$'
none "and ends the warning" "$(grep warning <<<"$err")"

run pack --help
like "the command's form is fixed" "$out" '^Usage: heaptally pack TARGET\.\.\. -o FILE$'
is "a pack is private" "$(stat -c %a packed/a)" 600
ok "it can go to a pipe" cmp again/a <("$heaptally" pack packed/a -o - 2>/dev/null)
run pack plain/a
failed "no -o" 2 "missing -o FILE"
run pack plain/a -o plain/b
failed "over a recording" 1 "won't write over plain/b: it is a recording"
run pack packed/a packed/b packed/killed -o packed/killed
failed "over an input" 1 "won't write over packed/killed: it is an input"
run cat plain/a -o packed/b
failed "text over a pack" 1 "won't write over packed/b: it is a pack"
ok "a pack replaces another" "$heaptally" pack packed/a -o again/b
run pack packed/a -o /dev/full
failed "a full disk" 1 "No space left"
mkdir empty
# shellcheck disable=SC2016 # the inner shell expands it
try bash -c 'ulimit -f 1; "$0" pack packed/a -o empty/p' "$heaptally"
is "a pack that fails leaves nothing" "$status/$(ls -A empty)" 1/
run set packed/a interval=1s
failed "set" 1 "a pack is a copy, with no host to change"
run pages --fresh packed/census
failed "pages --fresh" 1 "is a pack, so --fresh has no host to ask"
mkdir -m 700 auto
cp packed/killed auto/killed.htr
run clean
like "clean keeps a pack under any name" "$(ls auto) $err" '^killed.htr .*kept .*a pack'
run cat "$pid"
failed "a process id finds no pack" 1 "no process $pid"
tap_done
