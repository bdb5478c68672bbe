#!/bin/bash
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016 # the commands' own shells expand these
# What passes through `heaptally run`: status, streams, signals, exec, children.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

MiB=1048576
state_of() { sed 's/.*) \(.\).*/\1/' "/proc/$1/stat" 2>/dev/null; }
is_stopped() { [[ $(state_of "$1") == T ]]; }
is_gone() { [[ $(state_of "$1") =~ ^Z?$ ]]; }

for want in 0 3 125 255; do
	record -- sh -c "exit $want"
	is "status $want" "$status" $want
done
like "a shell's _exit() is a clean end" "$("$heaptally" cat r.htr 2>&1)" "has exited"
record -- sh -c 'ulimit -c 0; kill -SEGV $$'
is "a signal gives 128+N" "$status" 139
like "and is named" "$err" "killed by signal 11 "

record -q -- sh -c 'cat; echo "$1" >&2; echo three >&3' sh 'a  b' <<<in 3>three
is "streams, other descriptors and arguments" "$out/$err/$(<three)" "in/a  b/three"
try sh -c 'exec "$@" <&-' sh "$heaptally" run -o r.htr test ! -e /proc/self/fd/0
is "a closed stream stays closed" "$status" 0
record -q echo -o x --host=y
is "options end at the command" "$out" "-o x --host=y"
launch -o r.htr -- sh -c 'echo ready; exec >&-; read -r _'
is "output ends when the command closes it" \
	"$(timeout 60 cat <&"$from"; echo $?)" 0
land

for before in "A=b" "LD_PRELOAD=" "LD_PRELOAD=libm.so.6 libdl.so.2"; do
	try env -i Z=z "$before" Y=y "$heaptally" run -o r.htr /usr/bin/env /usr/bin/env
	is "the environment is untouched, with $before" "$out" $'Z=z\n'"$before"$'\nY=y'
done
masks=(grep -E '^Sig(Blk|Ign)' /proc/self/status)
odd=(env '--ignore-signal=CHLD,HUP' --block-signal=USR1)
try "${odd[@]}" "$heaptally" run -o r.htr "${masks[@]}"
is "so are ignored and blocked signals" "$status $out" \
	"0 $(timeout 60 "${odd[@]}" "${masks[@]}")"

launch -o r.htr -- "$subject" signals
command=$reply
for signal in HUP INT QUIT USR1 USR2 ALRM WINCH RTMIN+2; do
	kill -s $signal "$pid"
	read -r -t 60 -u "$from" reply
	is "SIG$signal is passed on" "$reply" "$(kill -l $signal)"
done
kill -STOP "$command" && await is_stopped "$command" && kill -CONT "$command"
read -r -t 60 -u "$from" reply
kill -TERM "$pid"
land
is "a command that handles SIGTERM chooses the status" "$status $out" "7 15"

# Only a group that a job-control shell could continue may be stopped.
set -m
launch -o r.htr -- "$subject" hold 1
set +m
kill -TSTP "$pid"
ok "SIGTSTP stops the command" await is_stopped "$reply"
ok "and then us, for the shell to see" await is_stopped "$pid"
kill -CONT "$pid"
land
is "SIGCONT continues both" "$status" 0

if have python3; then
	try python3 - "$heaptally" run -q -o r.htr "$subject" signals <<-'END'
	import os, pty, sys
	pid, tty = pty.fork()
	if not pid:
	    os.execv(sys.argv[1], sys.argv[1:])
	lines = open(tty, "rb", buffering=0)
	lines.readline()
	os.write(tty, b"\3")
	seen = [lines.readline()]
	os.kill(pid, 15)
	seen.append(lines.readline())
	print(*(int(line.strip(b"^C")) for line in seen), os.waitpid(pid, 0)[1] >> 8)
	END
	is "Ctrl-C arrives once" "$out" "2 15 7"
fi

mkdir here && cd here || exit
launch -- "$subject" hold 30
like "a running command is listed" "$("$heaptally" list)" "^ *$reply +live +subject"
none "its recording is out of its sight" "$(ls)"
kill -KILL "$reply"
land
is "a killed command gives 137" "$status" 137
is "its recording is saved here, and only here" \
	"$(ls)/$(ls "$HEAPTALLY_DIR")" "subject-$reply.htr/"
between "with what it held" "$(total 4 ./*.htr)" $((30 * MiB)) $((31 * MiB))
between "and its peak RSS" "$(gauge peak-rss ./*.htr)" $((30 * MiB)) $((50 * MiB))
like "and the signal" "$("$heaptally" cat ./*.htr 2>&1)" "killed"
like "the summary names the holder" "$err" "MiB .* hold_blocks"
is "it was last seen no earlier than its peak" "$(counters ./*.htr | awk '
	$1 == "time" { seen = $2 } $2 == "peak-time" { print ($3 <= seen) }')" 1
cd .. || exit

launch -o r.htr -- "$subject" hold 5
slay "$pid"
ok "killing us kills the command" await is_gone "$reply"
between "and -o has the recording even so" "$(total 4)" $((5 * MiB)) $((6 * MiB))
exec {feed}>&- {from}<&-

for how in execv execve execvp execvpe execl execle execlp fexecve; do
	record -- "$subject" exec $how "$subject" hold 4 </dev/null
	between "$how is followed" "$(total 4)" $((4 * MiB)) $((5 * MiB))
done
record -- "$subject" exec execvp no-such-program a b
like "a failed exec keeps its errno" "$out" "No such file"
between "and the recording goes on" "$(total 4)" $((3 * MiB)) $((4 * MiB))
printf '#!/bin/bash\ncd /\nexec env -i "$@"\n' >wrapper && chmod +x wrapper
record -- ./wrapper "$subject" hold 4 </dev/null
like "so is a wrapper script" "$err" "^heaptally: subject .* exited"
is "which leaves nothing else" "$(echo r.htr*)" r.htr

for shell in sh bash; do
	record -- $shell -c 'cat /proc/self/maps /proc/self/environ; true' 2>/dev/null
	is "a child of $shell has no trace of us" \
		"$(grep -ac -e heaptally-malloc -e HEAPTALLY_RUN <<<"$out")" 0
done
record -- "$subject" children "$subject" hold 7 </dev/null
between "children don't count in the parent" "$(total 4)" $((2 * MiB)) $((3 * MiB))
is "nor record" "$(echo r*.htr)" r.htr

record --children -- "$subject" children "$subject" hold 7 </dev/null
read -r forked spawned < <(xargs <<<"$out")
between "--children: the parent" "$(total 4)" $((2 * MiB)) $((3 * MiB))
between "--children: a forked child, with what it inherited" \
	"$(total 4 "r.$forked.htr")" $((6 * MiB)) $((7 * MiB))
between "--children: a spawned one" \
	"$(total 4 "r.$spawned.htr")" $((7 * MiB)) $((8 * MiB))
rm r.*.htr
record --children -- sh -c '"$0" hold 3; true' "$subject" </dev/null
is "--children: fork and exec leave one file" "$(echo r.*.htr*)" "r.$out.htr"

record -- "$heaptally" run -q -o inner.htr "$subject" hold 2 </dev/null
between "one run inside another" "$(total 4 inner.htr)" $((2 * MiB)) $((3 * MiB))

launch -o r.htr -- "$subject" hold 5
between "our id stands for the command's" "$(total 4 "$pid")" $((5 * MiB)) $((6 * MiB))
land

for name in r.htr "it's \$x *.htr" 123 -x; do
	rm -f report.html
	run run -o "$name" -- "$subject" hold 1 </dev/null
	advice=${err##*: heaptally report }
	try bash -c "\"\$0\" report $advice" "$heaptally"
	ok "the summary ends with a command that reports on $name" test -s report.html
done
run run -o /dev/null -- "$subject" hold 1 </dev/null
is "but not on a device" "${err##*$'\n'}" "heaptally: the recording is /dev/null"

tap_done
