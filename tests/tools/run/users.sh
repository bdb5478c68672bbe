#!/bin/bash
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016 # the commands' own shells expand these
# A process that becomes another user is recorded, and gains nothing else.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

NOBODY=65534
as_nobody=(setpriv "--reuid=$NOBODY" "--regid=$NOBODY" --clear-groups)
have setpriv || tap_done
if ! "${as_nobody[@]}" true 2>/dev/null; then
	skip "only root can become another user"
	tap_done
fi

# The build tree may be closed to others.
chmod 755 "$tmp"
mkdir -m 755 bin
mkdir -m 700 hidden private
cp "$heaptally" "$top_builddir"/{heaptally-malloc.so,tests/tools/run/kin} bin
chmod 755 bin/*
cp bin/heaptally* hidden
heaptally=$tmp/bin/heaptally
kin=$tmp/bin/kin

tree() {
	rm -rf private/*
	run run --children -o private -- "$@"
}

run run -o private/r.htr -- "${as_nobody[@]}" "$kin" hold=5
is "an exec as another user, with -o in a closed folder" \
	"$status $(ls -A private) $(holdings private/r.htr)" "0 r.htr kin:5"
is "the folder and the file stay ours" "$(stat -c '%u %a' private private/r.htr | xargs)" "0 700 0 600"
is "it says whose process it was" "$(about uid private/r.htr)" $NOBODY
run run -- "${as_nobody[@]}" env "$kin" hold=6
is "without -o, and through two programs" "$status $(holdings setpriv-*.htr)" "0 kin:6"
none "no socket is left to the program" \
	"$("$heaptally" run -q -o private/r.htr -- "${as_nobody[@]}" ls -l /proc/self/fd </dev/null 2>&1 | grep socket)"
mkdir theirs && chown $NOBODY theirs
for _ in 1 2; do run run -o theirs/r.htr -- "${as_nobody[@]}" "$kin" hold=2; done
is "twice in that user's own folder" "$status $(holdings theirs/*)" "0 kin:2"

tree "$kin" fork user=$NOBODY hold=2 end \
	user=$NOBODY close fork hold=3 end spawn=hold=4 fork exec=hold=5 end
is "workers that drop privileges after the fork, or before it" \
	"$(holdings private/*)" "kin:0 kin:2 kin:3 kin:4 kin:5"
none "and no warning" "$(grep unrecorded <<<"$err")"
mkdir empty
tree "$kin" chroot=empty user=$NOBODY fork hold=3 end
is "one in a chroot" "$(holdings private/*)" "kin:0 kin:3"

user=$(id -un $NOBODY)
if have runuser su; then
	tree runuser -u "$user" -- "$kin" hold=4
	is "runuser" "$(holdings private/kin*)" kin:4
	tree su -s /bin/sh -c "$kin hold=4" "$user"
	is "su" "$(holdings private/kin*)" kin:4
fi

mkfifo -m 666 go
tree "$kin" user=$NOBODY daemon await=go fork hold=7 end
desks() { grep -c "@heaptally-$desk" /proc/net/unix; }
desk=$(printf %016x "$(about group "$(find private -name "*.htr" | head -n 1)")")
is "a daemon keeps the desk open" "$(desks)" 1
: >go
has_worker() { [[ $(holdings private/*) == *kin:7* ]]; }
ok "its worker is recorded after we have ended" await has_worker
is_closed() { [[ $(desks) == 0 ]]; }
ok "and then the desk closes" await is_closed

# A process with all of a run's variables but its key is a stranger to it.
rm -rf private/*
launch --children -o private -- bash -c 'echo "$HEAPTALLY_RUN"; read -r _'
read -r _ _ children id key proof _ <<<"$reply"
with_key() {
	try "${as_nobody[@]}" timeout "$2" env LD_PRELOAD="$tmp/bin/heaptally-malloc.so" \
		HEAPTALLY_RUN="0 0 $children $id $1 $proof" \
		HEAPTALLY_RUN_RECORD="$tmp/private/x.htr" "$kin"
}
with_key 0 0.5
is "without the key, there is no answer and no file" "$(find private -type f | wc -l)" 1
with_key "$key" 60
is "with it, one is" "$(find private -type f | wc -l)" 2
land

"${as_nobody[@]}" ln -s "$tmp/private" theirs/link
run run --children -o theirs/link/ -- true
failed "root follows no link of another user" 125 "another user's symbolic link"

try hidden/heaptally run -o private/r.htr -- "${as_nobody[@]}" "$kin" env
is "with a preload that the user can't read, the status is ours" "$status" 125
like "we say why" "$err" "may not read the preload"
none "and the program runs as it would alone" \
	"$(grep -e ld.so -e LD_PRELOAD -e HEAPTALLY_RUN <<<"$out$err")"
rm -f private/*
try hidden/heaptally run -q --children -o private -- \
	"$kin" user=$NOBODY system=env spawn=env fork exec=env end
like "the same for children" "$status $err" "^0 .*may not read the preload.*goes unrecorded"
none "which run as they would alone" \
	"$(grep -e ld.so -e LD_PRELOAD -e HEAPTALLY_RUN <<<"$out$err")"

if unshare --net true 2>/dev/null; then
	run run -o private/r.htr -- unshare --net "${as_nobody[@]}" "$kin" hold=1
	like "out of the desk's reach, it is a failure with its cause" \
		"$status ${err//$'\n'/ }" "^125 .*another network namespace.*was not recorded"
else
	skip "no network namespace can be made"
fi

tap_done
