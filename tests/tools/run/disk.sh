#!/bin/bash
# SPDX-License-Identifier: MIT
# What recordings take of a disk, and what happens as it fills.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

brood=$top_builddir/tests/tools/run/brood

kib() { du -kc "$@" | awk 'END { print $1 }'; }
# readable FOLDER: how many of the children's recordings open.
readable() { "$heaptally" export -f json "$1"/r.*.htr 2>/dev/null | grep -c '"type":"host"'; }

launch -o r.htr -- "$brood" idle 0
if (($(kib r.htr) < 1024 && $(getconf PAGESIZE) == 4096)); then grows=1; else grows=; fi
land
[[ $grows ]] || skip "recordings don't grow page by page here"

for how in exec _exit kill idle; do
	mkdir "$how"
	launch -q --children -o "$how/r.htr" -- "$brood" "$how" 100
	[[ $grows ]] && between "$how: 100 children take little during the run" \
		"$(kib "$how")" 400 10240
	[[ $how == idle ]] && is "$how: each can be read meanwhile" "$(readable "$how")" 100
	land
	is "$how: each has a recording" "$status $(readable "$how")" "0 100"
	between "$how: afterwards they are small, even to a copy" \
		"$(kib --apparent-size "$how")" 400 6144
	is "$how: nothing else is left" "$(find "$how" -type f | wc -l)" 101
done

# It leaks from many stacks, fails once, and then idles with a long history behind it.
compile leaker '
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>
void *volatile kept;
void leak(unsigned path, int depth)
{
	if (!depth) kept = malloc(1000);
	else if (path & 1) leak(path / 2, depth - 1);
	else leak(path / 2, depth - 1), kept = 0;
}
int main(int argc, char **argv)
{
	if (argc > 1 && system(argv[1]) < 0) return 1;
	for (unsigned i = 0; i < 4000; i++) {
		prctl(PR_SET_NAME, i < 2000 ? "first" : "second");
		leak(i, 10);
		if (i % 10 == 0) usleep(200);
	}
	kept = malloc((size_t)-4096 / (size_t)(argc + 2));
	if (write(1, "ready\n", 6) < 0) return 1;
	return read(0, &argc, 1) > 0;
}' -O0 -g
all=(-O 'sample-bytes=all,budget=off,interval=100us,history=5,timeline=8')

# says RECORDING: all but what its end changes.
says() {
	local view
	for view in live allocated peak; do
		"$heaptally" export -f folded --by=label --profile=$view "$1"
	done
	"$heaptally" export -f folded --at=50ms "$1"
	"$heaptally" export -f mpl "$1"
} 2>/dev/null

launch -o r.htr "${all[@]}" -- ./leaker
cp r.htr copy.htr
chmod 640 r.htr
kill -KILL "$(pgrep -P "$pid")"
land
ok "a killed command's recording has shrunk" test "$(stat -c %s r.htr)" -lt "$(stat -c %s copy.htr)"
is "and says the same" "$(says r.htr | cksum)" "$(says copy.htr | cksum)"
is "no stack was lost as it grew" "$(stacks_hold ';leak [0-9]+$' allocated) $(says r.htr | grep -cF '[overflow]')" "4000000 0"
is "its mode stays" "$(stat -c %a r.htr)" 640

launch -o r.htr -O record-grows=off -- "$brood" idle 0
ln r.htr link.htr
land
between "one with two names is not replaced, but gets holes" "$(kib link.htr)" 8 1024
ok "and they are still one file" test r.htr -ef link.htr

mkdir default
(cd default && HEAPTALLY_DIR=$PWD/../auto run run -q -- /bin/true)
between "with no -o it is small too" "$(kib --apparent-size default/*.htr)" 8 100

mkdir none
run run --children -O keep-free=1000000G -o none/r.htr -- "$brood" nest 3 </dev/null
is "keep-free holds children back, but not the command" "$status $(ls none)" "0 r.htr"
like "their own children are counted too" "$err" '^heaptally: 6 children went unrecorded'

# The daemon starts its children only once heaptally has gone.
mkdir daemon
mkfifo go finished
"$heaptally" run -q --children -O keep-free=1000000G -o daemon/r.htr -- \
	sh -c '(read -r _ <go; /bin/true; /bin/true; echo >finished) &' 2>late
echo >go
read -r _ <finished
is "with nobody to tell, one child says so" \
	"$(grep -c 'unrecorded for now: the disk of .*r.htr is' late) $(echo daemon/*)" \
	"1 daemon/r.htr daemon/r.htr.no-room"

jail=(unshare --user --map-root-user --mount)
if ! "${jail[@]}" mount -t tmpfs none none 2>/dev/null || [[ ! $grows ]]; then
	skip "no small tmpfs can be made, or recordings don't grow"
	tap_done
fi
# on_tmpfs SIZE SCRIPT: with that much in none/.
on_tmpfs() {
	try env heaptally="$heaptally" brood="$brood" "${jail[@]}" bash -c \
		"mount -t tmpfs -o size=$1 none none && $2" </dev/null
}

# shellcheck disable=SC2016 # the inner shells expand these
on_tmpfs 16m '"$heaptally" run --children -o none/r.htr -- bash -c "
	\"$brood\" exec 300 2>own; exec head -c 11M /dev/zero >none/data" && ls none'
recorded=$(grep -c '^r\.[0-9]*\.htr$' <<<"$out")
is "the program can write most of a small disk, after many children" "$status" 0
between "some of them were recorded" "$recorded" 30 250
like "the rest are counted once each" "$err" "^heaptally: $((301 - recorded)) children went unrecorded"
is "that is said once as it begins" "$(grep -c 'new children go unrecorded' <<<"$err")" 1
none "and never on their own standard error" "$(<own)"

# Each would take over 1 MiB, and none ends before the data is written.
cat >hungry <<-'END'
for i in {1..12}; do ./leaker <hold >"up$i" & done
exec 3>hold
for i in {1..12}; do until [[ -s up$i ]]; do read -rt 0.05 <>tick; done; done
head -c 8M /dev/zero >none/data && echo written
exec 3>&-
wait
END
mkfifo hold tick
# shellcheck disable=SC2016
on_tmpfs 16m '"$heaptally" run --children -o none/r.htr -O sample-bytes=all,budget=off,interval=100us -- bash hungry'
is "children that grow leave it room too" "$status $out" "0 written"

# shellcheck disable=SC2016
on_tmpfs 2m '"$heaptally" run -o none/r.htr -O sample-bytes=all,budget=off -- \
	./leaker "cat /dev/zero >none/data 2>/dev/null" && cp none/r.htr full.htr'
is "a program that fills the disk goes on" "$status $out" "0 ready"
like "the summary tells of the loss" "$err" 'requests for disk space were refused'
between "and its counts are whole" "$(total 4 full.htr)" 4000000 4100000
tap_done
