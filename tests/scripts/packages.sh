#!/bin/bash
# SPDX-License-Identifier: MIT
# Package installation, against a mock apt.
# shellcheck disable=SC2016 # the mocks expand their own variables

# shellcheck source=tests/scripts/mock.bash
. "${top_srcdir:?run this through make check}/tests/scripts/mock.bash"

none "each line of packages.txt is a group, names and a use" "$(
	grep -Ev '^(#|$|(build|check|ports|ci)\s+[a-z0-9][a-z0-9.+|-]+\s+\S)' \
		"$top_srcdir/scripts/packages.txt"
)"

export DPKG_ROOT=$tmp/root
policy=$DPKG_ROOT/usr/sbin/policy-rc.d
install=$tmp/scripts/install-packages
mkdir -p "${policy%/*}" "$tmp/scripts"
cp "$top_srcdir"/scripts/{install-packages,apt-install} "$tmp/scripts"
printf '%s\n' '# comment' 'build here one' 'build old|new two' \
	'check tester three' 'ci server four' >"$tmp/scripts/packages.txt"

run "$install" check
like "without apt, packages are listed" "$status $out" '^ +tester +three'
is "and that is no failure" "$status" 0

echo here >"$tmp/installed"
mock id 'echo 0'
mock systemctl
mock update-rc.d
mock apt-cache '[[ $2 == old ]] && v="(none)" || v=1.0; echo "Candidate: $v"'
mock dpkg-query 'if [[ $1 == -W ]]; then
	grep -qx "$4" "$tmp/installed" && echo installed
elif [[ $* == *server* ]]; then
	printf "%s\n" /etc/init.d/server /lib/systemd/system/server.service
fi'
# As a package's script would, it asks the policy before starting a daemon.
apt='[[ $* == *" install "* ]] || exit 0
"$DPKG_ROOT/usr/sbin/policy-rc.d" server start
echo "policy for ours $?" >>"$tmp/calls"
HEAPTALLY_INSTALLING= "$DPKG_ROOT/usr/sbin/policy-rc.d" other start
echo "policy for others $?" >>"$tmp/calls"'
mock apt-get "$apt"

run "$install" build
like "a missing package is named" "$out" '^ +old or new +two'
like "only it is installed, by the name on offer" "$calls" 'no-remove new$'
like "no daemon may start" "$calls" '^policy for ours 101$'
like "but others' may" "$calls" '^policy for others 0$'
is "no policy is left" "$status $(ls "${policy%/*}")" "0 "

printf '#!/bin/sh\nexit 104\n' >"$tmp/theirs"
chmod +x "$tmp/theirs"
ln -s "$tmp/theirs" "$policy"
as_before() { is "$1" "$(ls "${policy%/*}") $(readlink "$policy")" \
	"policy-rc.d $tmp/theirs"; }

run "$install" ci
like "a group includes those above it" "$calls" 'remove new tester server$'
like "the machine's policy still decides for others" "$calls" 'others 104$'
like "a new service won't start at boot" "$calls" 'disable server.service$'
like "nor without systemd" "$calls" '^update-rc.d server disable$'
as_before "the machine's policy is put back"

mock apt-get "$apt; exit 100"
run "$install" build
is "apt's failure is ours" "$status" 1
as_before "the policy is put back after a failure"

mock apt-get "$apt"'; kill -TERM $PPID'
run "$install" build
as_before "and after SIGTERM"

mock apt-get "$apt"'; kill -KILL $PPID'
run "$install" build
"$policy" other start
is "after SIGKILL, the machine's policy still decides" $? 104
mock apt-get "$apt"
run "$install" build
as_before "and the next run puts it back"

mock id 'echo 1000'
run "$install" build
like "without sudo, the command for root is shown" "$status $out" \
	'as root, run: .*/apt-install old\\\|new$'
is "and that is a failure" "$status" 1
mock sudo '"$@"'
run "$install" build
like "a user goes through sudo" "$calls" '^sudo .*/apt-install old\|new$'

mock apt-cache
run "$install" build
like "a package that apt lacks is named" "$out" 'apt offers no old or new'
is "and nothing is installed" "$status $(grep -c ' install ' <<<"$calls")" "1 0"

echo old >>"$tmp/installed"
run "$install" build
is "with nothing missing, it is silent and needs neither sudo nor apt" \
	"$status $out$(grep -E '^(sudo|apt)' <<<"$calls")" "0 "
tap_done
