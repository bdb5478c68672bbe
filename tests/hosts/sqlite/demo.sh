#!/bin/bash
# SPDX-License-Identifier: MIT
# The demo, on its own workload and on files as users have them.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"

program=$top_builddir/sqlite-demo
if [[ ! -x $program ]]; then
	skip "not installed: libsqlite3-dev"
	tap_done
fi
cd "$tmp" || exit

# demo ARG...: sets out, err, status and rows.
demo() {
	out=$("$program" --rows "$@" 2>stderr)
	status=$?
	err=$(<stderr)
	rows=$(sed -n 's/^row  *//p' <<<"$out" | paste -sd,)
}

# gives NAME ROWS SQL: SQL has printf's escapes.
gives() {
	printf %b "$3" >in.sql
	demo in.sql
	is "$1" "$status $rows" "0 $2"
}

# refuses NAME MESSAGE SQL
refuses() {
	printf %b "$3" >in.sql
	demo in.sql
	like "$1" "$status $err" "^1 sqlite-demo: in.sql$2"
}

demo -O interval=20ms
is "the built-in workload succeeds" "$status $err" "0 "
like "it names the way of counting" "$out" 'counted (on the rseq|with atomic)'
rises_and_falls() {
	awk -v name="$1" '
		$2 == "heap" && $3 == name { last = $4; if ($4 > top) top = $4 }
		END { exit !(top > 1e6 && last < top / 2) }' <<<"$out"
}
for purpose in file-cache memory-cache step; do
	ok "$purpose rises above 1 MB, and falls" rises_and_falls "$purpose"
done
like "its total equals SQLite's" "$out" \
	'^# heap purposes: ([1-9][0-9]*) bytes; sqlite3_status: \1$'
demo -O rseq=0 - <<<'SELECT 5'
is "- is standard input" "$rows" 5
like "rseq=0 is reported" "$out" 'counted with atomic adds'

gives "no final semicolon" 1,2 'SELECT 1;\nSELECT 2'
gives "a BOM and CRLF" 1,2 '\xef\xbb\xbf.mode csv\r\nSELECT 1;\r\nSELECT 2;\r\n'
gives "CR alone" 1,2 '-- one\rSELECT 1;\rSELECT 2;\r'
gives "UTF-16" é "$(printf '\xef\xbb\xbfSELECT char(233)' |
	iconv -f UTF-8 -t UTF-16LE | od -An -v -tx1 | tr -d '\n' |
	sed 's/ /\\x/g')"
gives "comments" 1 '# a\n/* b; */ ;; SELECT 1; -- c\n/* d'
gives "dots and semicolons in a string" 'a;' "SELECT 'a;\n.quit\n';"
gives "a trigger's body" 2 'CREATE TABLE t(a);
	CREATE TRIGGER g AFTER INSERT ON t BEGIN UPDATE t SET a = 2; END;
	INSERT INTO t VALUES(1); SELECT a FROM t'
gives ".quit" 1 'SELECT 1;\n.quit\nSELECT 2;'
gives "a command for display" 1 '\n.headers on\nSELECT 1;'
like "is skipped aloud" "$err" 'in.sql:2: skipped .headers'
gives "an empty file" '' ''
like "is pointed out" "$err" 'in.sql: no SQL statements'
gives "an open transaction" '' 'BEGIN; CREATE TABLE t(a);'
like "is pointed out" "$err" 'will be rolled back'

refuses "a syntax error" ':4: near "SELEC": syntax error' \
	'SELECT 1;\r\n/* a\r\nb */\r\nSELEC 2;\r\nSELECT 3;'
is "stops the run" "$rows" 1
refuses "a missing table" ':2: no such table: t' '-- a\nSELECT * FROM t;'
refuses "an error at run time" ':2: UNIQUE constraint failed: t.a' \
	'CREATE TABLE t(a UNIQUE);\nINSERT INTO t VALUES(1), (1);'
refuses "a command that changes data" ':2: .import is not SQL' '\n.import a t'
refuses "a no-break space" ':1: .*no-break space' 'SELECT\xc2\xa01;'
refuses "a NUL byte" ':2: NUL byte' 'SELECT 1;\n\0SELECT 2;'
refuses "cut UTF-16" ': invalid UTF-16' '\xff\xfeS\0E'

echo 'CREATE TABLE t AS SELECT 42;' >create.sql
echo 'SELECT * FROM t;' >'my query.sql'
demo create.sql 'my data.db'
like "a new database is pointed out" "$status $err" '^0 .*data.db: .* created'
demo 'my query.sql' 'my data.db'
is "and keeps its data" "$status $rows $err" "0 42 "
demo 'my data.db' create.sql
like "swapped arguments" "$status $err" '^1 .*data.db: this is a database'
demo absent.sql new.db
like "a missing SQL file" "$status $err" '^1 .*absent.sql: No such file'
ok "creates no database" test ! -e new.db
demo .
like "a folder" "$status $err" '^1 .*: Is a directory'
demo create.sql absent/a.db
like "a missing folder" "$status $err" '^1 .*absent/a.db: .*No such file'
seq 1000 >text
demo create.sql text
like "not a database" "$status $err" '^1 .*text: file is not a database'
ok "is left alone" cmp text <(seq 1000)

demo -O interval=5m
like "a bad option" "$status $err" '^2 .*interval'
demo a b c
like "too many arguments" "$status $err" '^2 .*c: one argument too many'
demo --help
like "--help" "$status $out" '^0 Usage: sqlite-demo'
"$program" create.sql >/dev/full 2>stderr
like "a full disk" "$? $(<stderr)" "^1 .*can't write"

# make_demo SQL DATABASE
make_demo() {
	DEMO_SQL=$1 DEMO_DB=$2 MAKEFLAGS='' "${MAKE:-make}" -s \
		-C "$top_builddir" -o sqlite-demo -o heaptally demo 2>&1
}
out=$(make_demo "$tmp/my query.sql" "$tmp/my data.db")
like "make demo takes the user's files" "$out" 'rows returned: 1$'
if [[ -x $top_builddir/heaptally ]]; then
	ok "and ends with the path of its report" \
		grep -q '"name":"sqlite-demo"' "$(tail -n 1 <<<"$out")"
fi
like "but no database alone" "$(make_demo '' "$tmp/my data.db")" \
	'DEMO_DB needs DEMO_SQL'

tap_done
