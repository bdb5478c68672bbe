#!/bin/bash
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016 # the commands' own shells expand these
# Each process of a tree is recorded, under its name, and its end is told right.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

kin=$top_builddir/tests/tools/run/kin

# tree COMMAND...: records it and its children in a fresh folder, t.
tree() {
	rm -rf t
	run run --children -o t/ -- "$@"
}

child() { echo t/*.htr | xargs -n1 | grep -v -- "-$(root_pid).htr"; }
root_pid() { sed -n 's/^heaptally: kin (\([0-9]*\)) exited.*/\1/p' <<<"$err"; }
fate() { "$heaptally" explain "$1" 2>&1; }

tree "$kin" hold=1 spawn=hold=2 spawnp=hold=3 clearenv system=hold=4 popen=hold=5 env
is "children with an environment of their own, or none" \
	"$(holdings t/*)" "kin:1 kin:2 kin:3 kin:4 kin:5"
none "and an environment that was cleared stays so" "$out"
is "a folder has them as NAME-PID.htr" "$(echo t/* | sed -E 's,t/kin-[0-9]+\.htr ?,x,g')" xxxxx
record -- "$kin" spawn=env
is "without --children, a spawned one gets just its own" "$out" OWN=1

tree "$kin" "title=kin: master" hold=1 fork "title=kin: busy" hold=20 free \
	"title=kin: idle" _exit=3 end
is "a parent that rewrote argv keeps its child's name" "$(holdings t/*)" "kin:1 kin:1"
is "the child has the title of its peak" "$(about title "$(child)")" "kin: busy"
is "and the parent its own" "$(about title "t/kin-$(root_pid).htr")" "kin: master"
like "_exit() is an exit, with its status" "$(fate "$(child)")" "exited with status 3"
tree "$kin" fork title=early hold=1 title=late end end
is "one that never grew much has its last title" "$(about title "$(child)")" late
tree "$kin" fork hold=1 end=4 end
like "so is a child's exit()" "$(fate "$(child)")" "exited with status 4"
none "one that set no title has none" "$(about title "$(child)")"
tree "$kin" fork raise=9 end
is "a child that was killed has died" "$(about state "$(child)")" died

tree "$kin" hold=8 fork _exit end
mapped() { counters "$1" | awk '$1 == "mapped" { print $4, $8 }'; }
read -r parents _ < <(mapped "t/kin-$(root_pid).htr")
read -r now peak < <(mapped "$(child)")
between "a forked child has mapped what its parent has" "$now" \
	$((parents - 1048576)) $((parents + 1048576))
between "and never had more" "$peak" "$now" $((parents + 1048576))

apart=(unshare --user --map-root-user --pid --fork)
if "${apart[@]}" true 2>/dev/null; then
	rm -f r*.htr
	record --children -- sh -c 'for n in 2 3 4; do "$@" hold=$n; done' sh "${apart[@]}" "$kin"
	is "equal ids in pid namespaces replace nothing" \
		"$(holdings r.1.htr r.1.2.htr r.1.3.htr)" "kin:2 kin:3 kin:4"
	# The root is process 2 of its namespace, and so is the one that holds 6.
	rm -f r*.htr
	try "${apart[@]}" --mount-proc "$heaptally" run --children -o r.htr -- \
		"${apart[@]}" "$kin" hold=1 spawn=hold=6
	is "another namespace's process with the root's id is not the root" \
		"$(holdings r.htr r.1.htr r.2.htr)" "kin:1 kin:6 unshare:0"
	rm -f r*.htr
	record --children -- "${apart[@]}" "${apart[@]}" "$kin" hold=7
	is "nor is process 1 its own child" "$(holdings r.1*.htr)" "kin:7 unshare:0"
else
	skip "no pid namespace can be made"
fi

mkfifo go
record -- "$kin" daemon hold=3
like "a daemon needs --children" "$err" "started other processes.*add --children"
none "and no other cause is given" "$(grep "shared malloc" <<<"$err")"
tree "$kin" daemon "title=kin: idle" await=go hold=3
like "with it, we say that it still runs" "$status $err" "children still run"
has_title() { for file in t/kin*; do about title "$file"; done | grep -qx "kin: idle"; }
ok "an idle one has its title too" await has_title
run run --children -o t -- true
like "a run that still records is left alone" "$err" "recordings? of another run stays? in t"
: >go
all_exited() { for file in t/kin*; do [[ $(about state "$file") == exited ]] || return; done; }
ok "the daemon and its parent exit" await all_exited
is "and it went on recording" "$(holdings t/kin*)" "kin:0 kin:3"

echo precious >t/notes-1.htr
run run -q -o t/alone-1.htr -- "$kin" hold=9
run run --children -o t -- "$kin" hold=1 spawn=hold=2
like "a second run sets the first one's aside" "$err" "3 recordings of an earlier run now end in .prev"
is "so that only its own are left" "$(holdings t/kin*.htr)/$(echo t/*.prev | wc -w)" "kin:1 kin:2/3"
run run --children -o t -- "$kin"
is "a third keeps only the second's" "$(holdings t/*.prev)" "kin:1 kin:2"
is "other files are never touched" "$(<t/notes-1.htr) $(holdings t/alone-1.htr)" "precious kin:9"
rm -f r*.htr*
run run --children -o r.0.htr -- "$kin" hold=8
record --children -- "$kin" spawn=hold=2
record --children -- "$kin" spawn=hold=3
record --children -- no-such-program
is "the same goes for children beside a file" \
	"$(holdings r.*.htr)/$(holdings r.*.htr.prev)" "kin:3 kin:8/kin:2"

record -- mv r.htr moved.htr
like "a recording that was renamed has a summary" "$status ${err//$'\n'/ }" \
	"^0 .*renamed to .*moved.htr.* allocated .*the recording is .*moved.htr"
mkdir -p far
launch -o r.htr -- "$subject" hold 2
is_held() { [[ $(readlink /proc/"$pid"/fd/*) == *r.htr* ]]; }
await is_held && mv r.htr far/away.htr
land
like "also in another folder" "$status ${err//$'\n'/ }" "^0 .* allocated .*far/away.htr"

run cat $$
like "a process with no recording must be restarted" "$err" "restart it under .heaptally run"

record --children -- "$heaptally" run -q -o inner.htr "$kin" hold=2
is "a run inside a run has its own command" "$(holdings inner.htr)" kin:2

if have python3; then
	try python3 - "$heaptally" "$kin" <<-'END'
	import os, pty, resource, sys
	heaptally, kin = sys.argv[1:]
	loop = 'for i in 1 2; do "$0" run -q -o r.htr -- sh -c "echo in; exec sleep $((i == 1 ? 50 : 0))"; done'
	pid, tty = pty.fork()
	if not pid:
	    os.execvp("env", ["env", "--default-signal", "bash", "-c", loop, heaptally])
	os.read(tty, 99)
	os.write(tty, b"\3")
	print(os.waitpid(pid, 0)[1], end="")
	hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
	resource.setrlimit(resource.RLIMIT_CORE, (hard, hard))
	for number in 2, 3, 15:
	    pid = os.spawnlp(os.P_NOWAIT, "env", "env", "--default-signal", heaptally, "run", "-q", "-o", "r.htr",
	                     "sh", "-c", f"ulimit -c 0; kill -{number} $$")
	    print("", os.waitpid(pid, 0)[1], end="")
	END
	is "Ctrl-C ends a loop; we die of SIGINT and SIGQUIT only, with no core" \
		"$out" "2 2 3 $((143 << 8))"
fi

tap_done
