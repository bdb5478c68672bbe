#!/bin/bash
# SPDX-License-Identifier: MIT
# Damaged, newer and hostile packs get a one-line cause.
# shellcheck source=tests/tools/pack/pack.bash
. "${top_srcdir:?}/tests/tools/pack/pack.bash"

have python3 || tap_done
record r.htr keep=20
pack r.htr -o good
size=$(stat -c %s good)
RANDOM=${TEST_SEED:-1}

# accepted REGEX: whether `cat bad` did anything but give that one line.
accepted() {
	run cat bad
	[[ $status/$out/$(wc -l <.err) != 1//1 || ! $err =~ $1 ]]
}
missed=()
for at in {8..17} $(seq $((size - 26)) $((size - 1))) $((RANDOM % (size - 8) + 8)) $((size / 2)); do
	cp good bad
	byte=$(($(od -An -tu1 -j "$at" -N 1 good) ^ 1 << RANDOM % 8))
	printf '%b' "$(printf '\\%03o' "$byte")" |
		dd of=bad bs=1 seek="$at" conv=notrunc status=none
	! accepted 'bad: the pack is .*damaged' || missed+=("$at: $err")
done
none "a flipped bit is damage, also in the version" "${missed[*]}"
missed=()
for at in 8 15 16 39 40 $((size / 2)) $((size - 24)) $((size - 1)); do
	head -c "$at" good >bad
	! accepted 'bad: the pack is cut short' || missed+=("$at: $err")
done
none "a cut one says so" "${missed[*]}"
mkdir folder
cp good bad folder
run profile folder
like "in a folder it is named, and fails the command" "$status $err" \
	'^1 heaptally: folder/bad: the pack is cut short'

# refused KIND REGEX: in less memory than any of the bombs would take.
refused() {
	local limit='ulimit -d 50000;'
	[[ ${CFLAGS-} != *-fsanitize=* ]] || limit=
	forge "$1" good bad
	# shellcheck disable=SC2016 # the inner shell expands it
	try bash -c "$limit"' exec "$0" profile bad' "$heaptally"
	failed "$1" 1 "bad: $2"
}
refused newer "the pack has format version 2, which needs a newer heaptally"
refused bomb "for its size, the pack unpacks to 64.0 MiB, over the limit of 2[0-9.]+ MiB"
refused understated ".*does not unpack to its stated size"
refused overstated ".*does not unpack to its stated size"
refused hollow ".*unused room of .*, over the limit of 256 MiB"
refused all-hollow ".*unused room of 7.47 GiB, over the limit of 4.94 GiB"
refused countless ".* 1152921504606846976 recordings, over the limit of 65536"
refused miscounted ".*its index does not fit it"
refused long-run ".*a recording's runs are wrong"
refused stray-doubt ".*a doubt has no row"
refused stray-module ".*a module has no names"
refused countless-names ".*its names make no sense"
refused wordy ".*names spell out to over the limit of 2[0-9]+ MiB"

forge grown good grown
is "what a later writer may add is skipped" \
	"$(said export --format=folded grown)" "$(said export --format=folded good)"
forge nameless good nameless
folded nameless
like "a pack's frames are never looked up here" "$out" ';host\+0x[0-9a-f]+ 20000$'

cp r.htr dull.htr
head -c 32M /dev/zero | tr '\0' x >>dull.htr
pack dull.htr -o dull
is "what deflates like a bomb is packed so that it reads" \
	"$(said cat dull)" "$(said cat r.htr)"

# Its snapshots are nearly all zeros, which a pack leaves out.
idle=()
for i in {1..200}; do idle+=("gauge g$i 0"); done
mapfile -t -O 200 idle < <(yes sample | head -n 3000)
start "record=$tmp/idle.htr,max-gauges=200,history=3000" "${idle[@]}"
slay "$pid"
pack idle.htr -o idle
is "so is a long history of zeros" \
	"$("$heaptally" export -f mpl idle 2>/dev/null | cksum)" \
	"$("$heaptally" export -f mpl idle.htr 2>/dev/null | cksum)"
forge unpadded idle bad
run cat bad
failed "which is a bomb without its padding" 1 \
	"bad: for its size, a packed recording holds 2[0-9.]+ MiB, over the limit of"

truncate -s 300M r.htr
run pack r.htr -o roomy
failed "nor is anything else written that can't be read" 1 "over the limit of 256 MiB"
ok "at all" test ! -e roomy
tap_done
