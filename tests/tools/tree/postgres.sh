#!/bin/bash
# SPDX-License-Identifier: MIT
# PostgreSQL with many small connections, and one query that is hungry.

# shellcheck source=tests/tools/tree/tree.bash
. "${top_srcdir:?}/tests/tools/tree/tree.bash"

for bin in /usr/lib/postgresql/*/bin; do PATH=$bin:$PATH; done
have initdb postgres psql python3 || tap_done
share_with_all
port=$(free_port)
export PGPASSWORD=${tmp##*/}
mkdir data
((EUID)) || chown 65534:65534 data
echo "$PGPASSWORD" >password
try "${unprivileged[@]}" initdb -N -A password --pwfile=password -U tester --no-locale data
is "a database is made" "$status" 0 || { diag "$err"; tap_done; }

sql() { psql -XAtq -h 127.0.0.1 -p "$port" -U tester -d postgres -c "$1"; }
answers() { sql 'select 1' &>/dev/null; }

"$heaptally" run --children -o recordings/ -- "${unprivileged[@]}" postgres -D data \
	-c listen_addresses=127.0.0.1 -p "$port" -c unix_socket_directories= \
	-c fsync=off -c log_min_messages=fatal 2>summary &
pid=$!
reap "$pid"
ok "it starts" await answers || { diag "$(<summary)"; tap_done; }
for _ in {1..21}; do sql 'select count(*) from pg_class'; done >small
is "and serves 21 connections alike" "$(sort small | uniq -c | awk '{ print $1 }')" 21
IFS='|' read -r hungry length < <(sql "select pg_backend_pid(), octet_length(repeat('x', n))
	from generate_series(150 << 20, 150 << 20) as n")
is "and the hungry one" "$length" $((150 << 20))

first='.[0] | "\(.process | sub(".* \\("; "(")) \(.holder)"'
is "while it runs, explain names the process and the function" \
	"$(told "$first" recordings)" "($hungry) repeat"
about "with the text's size" "$(told '.[0].bytes' recordings)" 150
kill -INT "$pid"
ended "$pid"
is "it shuts down in good order" "$status" 0
like "the summary's first finding is the same" "$(grep -A2 '^Findings' summary | tr -s ' \n' ' ')" \
	"^Findings: [a-z]+ postgres: tester .* SELECT \($hungry\): repeat "
none "and none takes the text for memory that was never written" "$(tr -s ' \n' ' ' <summary | grep 'never written')"
between "the summary has every connection" "$(awk '$1 == "processes" { print $2 + 0 }' summary)" 24 100
none "and takes none for a crash" "$(grep -E 'crashed|killed by' summary)"
between "the recordings take little room, in KiB" "$(du -sk recordings | cut -f1)" 1 16384

run pack recordings -o tree.htp
between "their pack is under 1 MiB" "$(stat -c %s tree.htp)" 1 $((1 << 20))
is "and has the same answer" "$(told "$first" tree.htp)" "($hungry) repeat"

tap_done
