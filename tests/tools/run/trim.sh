#!/bin/bash
# SPDX-License-Identifier: MIT
# A kill at any step of the trim leaves the recording whole.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

have strace || tap_done
if ! strace -o /dev/null -e inject=fchown:signal=KILL true 2>/dev/null; then
	skip "strace can't send signals here"
	tap_done
fi

# Before the smaller file has its owner, before it has the name, and after.
for calls in '/^fchown' renameat2 '/^unlink'; do
	rm -rf folder
	mkdir folder
	try strace -o /dev/null -e "inject=$calls:signal=KILL" \
		"$heaptally" run -q -o folder/r.htr -- true 2>/dev/null
	is "$calls: heaptally is killed there" "$status" 137
	run export --format=json folder
	is "$calls: the folder still has its one recording" \
		"$status $(grep -c '"type":"host".*"state":"exited"' <<<"$out")" "0 1"
done
tap_done
