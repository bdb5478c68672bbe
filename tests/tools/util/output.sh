#!/bin/bash
# SPDX-License-Identifier: MIT
# Where output goes, and that a failure never leaves half a file.
# shellcheck source=tests/tools/hosts.bash
. "${top_srcdir:?}/tests/tools/hosts.bash"

start record=r.htr,max-purposes=2000 "many 2000" sample
dismiss "$pid"
"$heaptally" cat r.htr >want 2>/dev/null
mkdir o
contents() { find o -mindepth 1 -printf '%f ' && cat o/file; }

run export r.htr -o o/file
ok "-o after the operand" cmp o/file want
is "others can read a new file" "$(stat -c %a o/file)" 644
echo old >o/file
chmod 640 o/file
exec 7<o/file
run cat -o o/file r.htr
is "a reader of the old file keeps it whole" "$(cat <&7)" old
is "the mode stays" "$(stat -c %a o/file)" 640
if ((EUID == 0)); then
	chown 65534:65534 o/file
	run cat -o o/file r.htr
	is "and the owner" "$(stat -c %u:%g o/file)" 65534:65534
fi

echo old >o/file
try bash -c 'ulimit -f 8 && exec "$@"' - "$heaptally" cat r.htr -o o/file
failed "a size limit" 1 "can't write o/file: File too large"
is "leaves the old file, and no other" "$(contents)" "file old"

if unshare --user --map-root-user --mount true 2>/dev/null; then
	# shellcheck disable=SC2016 # for the inner shell
	try unshare --user --map-root-user --mount sh -c '
		mount -t tmpfs -o size=64k none o && echo old >o/file
		"$0" cat r.htr -o o/file; echo $? $(ls -A o) $(cat o/file)' \
		"$heaptally"
	is "so does a full disk" "$out" "1 file old"
	like "which is named" "$err" "No space left"
else
	skip "no permission to make namespaces"
fi

for command in "cat r.htr" "diff --all r.htr r.htr" list --help "cat --help"; do
	try bash -c "exec \"\$0\" $command >/dev/full" "$heaptally"
	failed "$command to a full device" 1 "standard output: No space left"
done
try bash -c 'exec "$@" >&-' - "$heaptally" cat r.htr
failed "a closed standard output" 1 "standard output: Bad file"
try bash -c 'exec "$@" >&- 2>&-' - "$heaptally" cat r.htr -o quiet
is "closed streams don't matter to -o" "$status $(cmp quiet want)" "0 "

# The output is larger than a pipe holds.
env --default-signal=PIPE "$heaptally" cat r.htr 2>noise | head -n 1 >/dev/null
is "a closed pipe ends it in silence" "${PIPESTATUS[0]}/$(<noise)" 141/
env --ignore-signal=PIPE "$heaptally" cat r.htr 2>noise | head -n 1 >/dev/null
like "or with a cause, if SIGPIPE is ignored" "${PIPESTATUS[0]} $(<noise)" \
	"^1 .*Broken pipe"

mkdir links
ln -s ../o/file links/one
ln -s one links/two
ln -s made links/dangling
ln -s loop links/loop
run cat r.htr -o links/two
is "links are followed, and stay" "$(cmp o/file want)$(readlink links/two)" one
run cat r.htr -o links/dangling
ok "a dangling one too" cmp links/made want
run cat r.htr -o links/loop
failed "a loop" 1 "Too many levels"

mkfifo fifo
timeout 60 cat fifo >got &
run cat r.htr -o fifo
wait $!
is "a FIFO is written in place" "$(cmp got want)$(stat -c %F fifo)" fifo
for name in - /dev/stdout /dev/fd/5; do
	{ echo first && "$heaptally" cat r.htr -o "$name" 5>&1; } >got 2>/dev/null
	ok "-o $name adds to the stream" cmp got <(echo first && cat want)
done

cp r.htr copy.htr
run export r.htr -o r.htr
failed "-o a recording" 1 "it is a recording"
ok "which is intact" cmp r.htr copy.htr
echo '{"object_size": 8000, "objects": ["A", "B"]}' >page.json
cp want saved
cat page.json saved >inputs
for command in pages report; do
	run $command page.json -o ./page.json
	failed "$command -o its input" 1 "it is an input"
	# shellcheck disable=SC2094 # the mistake under test
	run $command - -o page.json <page.json
	failed "$command -o its standard input" 1 "it is an input"
done
run diff want saved -o saved
failed "diff -o a side" 1 "it is an input"
run top --baseline=saved r.htr -o saved
failed "top -o its baseline" 1 "it is an input"
ok "which are intact" cmp inputs <(cat page.json saved)
run cat r.htr -o o
failed "-o a folder" 1 "Is a directory"
run cat r.htr -o absent/file
failed "-o in no folder" 1 "No such file"
run cat r.htr -o ''
failed "-o nothing" 1 "No such file"
mkdir -m 777 open
install -m 444 want open/fixed
chmod 644 r.htr
run_unprivileged cat r.htr -o open/fixed
failed "-o a read-only file" 1 "Permission denied"

tap_done
