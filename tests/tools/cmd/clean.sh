#!/bin/bash
# SPDX-License-Identifier: MIT
# clean removes what dead hosts left, and nothing else.
# shellcheck source=tests/tools/hosts.bash
. "${top_srcdir:?}/tests/tools/hosts.bash"

files() { find "$HEAPTALLY_DIR" -mindepth 1 -printf '%f\n' | sort; }

run clean
is "no folder is no failure" "$status/$out/$err" 0//

start record=outside.htr
slay "$pid"
start record=auto,name=dead
slay "$pid"
dead=dead-$pid.htr
start record=auto,name=live
alive=$pid
kill -STOP "$alive"

cd "$HEAPTALLY_DIR" || exit 1
cp "$dead" saved.copy
cp "$dead" newer.htr && poke newer.htr 8 99
echo mine >foreign.htr
ln -s ../outside.htr link.htr
mkdir folder.htr
mkfifo fifo.htr
ln "live-$alive.htr" .heaptally-draft-locked
: >.heaptally-draft-new
keep=$(files | grep -Fvx "$dead")
cp "$dead" old.htr.prev
echo begun >.heaptally-draft-sized
touch -d '2 minutes ago' .heaptally-draft-old
all=$(files)
doomed=$(comm -23 <(echo "$all") <(echo "$keep"))

run clean --dry-run
is "--dry-run names them" \
	"$(sort <<<"${out//"would remove $HEAPTALLY_DIR/"/}")" "$doomed"
is "and removes nothing" "$(files)" "$all"
run clean --older-than 1h
is "--older-than spares recent ones" "$status/$out/$(files)" "0//$all"
run clean
is "clean names them" \
	"$status $(sort <<<"${out//"removed $HEAPTALLY_DIR/"/}")" "0 $doomed"
is "and leaves the rest" "$(files)" "$keep"
like "it explains what it kept" "$err" "kept .*newer.htr: .*newer"
ok "a link's target stays" test -s "$tmp/outside.htr"

slay "$alive"
run clean --older-than 1ns
like "a host goes once it has died" "$out" "removed .*live-$alive.htr"

export HEAPTALLY_DIR=$tmp/fixed
mkdir "$HEAPTALLY_DIR"
install -m 644 "$tmp/outside.htr" "$HEAPTALLY_DIR"
chmod 555 "$HEAPTALLY_DIR"
run_unprivileged clean
failed "a folder that can't be changed" 1 "can't remove .*Permission denied"
chmod 755 "$HEAPTALLY_DIR"

tap_done
