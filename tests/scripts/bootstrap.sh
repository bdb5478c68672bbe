#!/bin/bash
# SPDX-License-Identifier: MIT
# ./bootstrap's arguments and errors, on a mock tree with the real make.
# shellcheck disable=SC2016 # the mocks expand their own variables

# shellcheck source=tests/scripts/mock.bash
. "${top_srcdir:?run this through make check}/tests/scripts/mock.bash"
unset BUILD_DIR JOBS MAKEFLAGS MAKELEVEL

tree="$tmp/my tree"
bootstrap=$tree/bootstrap
mkdir -p "$tree/scripts" "$tmp/my files"
cp "$top_srcdir/bootstrap" "$tree"
ln -s "$(command -v make)" "$tmp/bin"
cat >"$tmp/Makefile" <<'END'
all:
demo:
	@echo "sql=$${DEMO_SQL-unset} db=$${DEMO_DB-unset}"
	@[ -z "$$DEMO_SQL" ] || cat "$$DEMO_SQL"
check:
	@echo checked; exit $${CHECK_STATUS-0}
END
mock install-packages
mock configure 'cat "$tmp/Makefile" >Makefile'
mv "$tmp/bin/install-packages" "$tree/scripts"
mv "$tmp/bin/configure" "$tree"
cd "$tmp/my files" || exit

# refuses NAME STATUS MESSAGE ARGUMENT...: before it has done anything.
refuses() {
	run "$bootstrap" "${@:4}"
	like "$1" "$status [$calls] $out" "^$2 \[\] bootstrap: $3"
}

refuses "no autotools" 1 'autoreconf is missing'
mock autoreconf
mock automake
mock pkg-config

run "$bootstrap" --help
like "--help" "$status $out" '^0 Usage: '
run "$bootstrap"
is "alone, it only generates" "$status $calls" "0 autoreconf --install"

DEMO_DB=stale run "$bootstrap" --demo
like "--demo installs the build group" "$calls" '^install-packages build$'
like "and passes no files unless given some" "$out" '^sql=unset db=unset$'
ok "the build is out of the tree" test -f "$tree/build/Makefile"

sql="it's a \$(file).sql"
echo 'select 1;' >"$sql"
run "$bootstrap" --demo "$sql" 'new one.db'
is "relative names with spaces, quotes and dollars arrive" \
	"$(tail -n 2 <<<"$out")" "sql=$PWD/$sql db=$PWD/new one.db
select 1;"
run "$bootstrap" --demo /dev/stdin :memory: <<<'select 2;'
is "so do standard input and :memory:" "$(tail -n 2 <<<"$out")" \
	"sql=/dev/stdin db=:memory:
select 2;"

run "$bootstrap" --check --enable-werror 'CC=my cc'
like "--check installs the check group" "$calls" '^install-packages check$'
like "passes arguments to configure" "$calls" '--enable-werror CC=my cc$'
is "and runs the tests" "$status ${out##*$'\n'}" "0 checked"
CHECK_STATUS=1 run "$bootstrap" --check
ok "a failed test fails it" test "$status" != 0
BUILD_DIR=other run "$bootstrap" --no-install --check
is "--no-install installs nothing" "$(grep -c packages <<<"$calls")" 0
ok "BUILD_DIR is honoured" test -f other/Makefile

refuses "an unknown option" 2 'unknown argument --dmeo' --dmeo
refuses "two modes" 2 'give one of' --demo --check
refuses "an option for a file" 2 '--demo takes files' --demo --fast
refuses "three files" 2 '--demo takes' --demo "$sql" a b
refuses "a missing SQL file" 1 'gone.sql: no such' --demo gone.sql
refuses "a folder for SQL" 1 'other: is a directory' --demo other
refuses "a folder for a database" 1 'other: is a dir' --demo "$sql" other
refuses "a database nowhere" 1 'no/db: its directory' --demo "$sql" no/db
tap_done
