#!/bin/bash
# SPDX-License-Identifier: MIT
# A preload holds no descriptor that the program could see, close or overwrite.
# shellcheck source=tests/tools/run/run.bash
# shellcheck disable=SC2016 # the scripts are the recorded shell's
. "${top_srcdir:?}/tests/tools/run/run.bash"

try ls /proc/self/fd
alone=$(xargs <<<"$out")
for host in malloc sqlite; do
	[[ -e $top_builddir/heaptally-$host.so ]] || continue
	record -q --host=$host -O log-file=log -- ls /proc/self/fd
	is "$host: the program has only its own" "$(xargs <<<"$out")" "$alone"
done

rm -f log
record -q -O log-file=log,log-format=text -- bash -c 'cd /
	for fd in 3 4 10 255 511 512 513 514; do
		eval "exec $fd>>$0/out; echo $fd >&$fd"
	done
	: >"$0/log"' "$PWD"
is "a script's data goes to its own file" "$(xargs <out)" "3 4 10 255 511 512 513 514"
between "the recording is whole" "$(total 6)" 1000 $((1 << 30))
ok "and the log goes on, from another folder" grep -q '^purpose' log

mkdir elsewhere
launch -o r.htr -- bash -c 'echo $$; read -r'
is_live() { "$heaptally" explain "$1" | grep -q 'still running'; }
ok "the mapping alone keeps it live" is_live r.htr
ok "and leads from the process id to it" is_live "$reply"
mv r.htr elsewhere/moved
ok "also once it has moved" is_live "$reply"
rm elsewhere/moved
if stat -L "/proc/$reply/map_files/"* &>/dev/null; then
	ok "or has been deleted" is_live "$reply"
else
	skip "only root can open a mapping's file"
fi
land

tap_done
