#!/bin/bash
# SPDX-License-Identifier: MIT
# The account of Redis and of PostgreSQL's processes.

# shellcheck source=tests/tools/account/account.bash
. "${top_srcdir:?}/tests/tools/account/account.bash"

have python3 || tap_done
export PGPASSWORD=${tmp##*/} REDISCLI_AUTH=${tmp##*/}

redis() { redis-cli -h 127.0.0.1 -p "$port" "$@"; }

for library in "" libmimalloc.so.2 libtcmalloc_minimal.so.4; do
	have redis-server redis-cli || break
	[[ -z $library ]] || have_library "$library" || continue
	name="Redis${library:+ over $library}"
	port=$(free_port)
	printf '%s\n' "bind 127.0.0.1" "port $port" "dir $tmp" 'save ""' \
		"requirepass $REDISCLI_AUTH" "enable-debug-command local" >redis.conf
	LD_PRELOAD=$library launch -o r.htr -- redis-server redis.conf
	while read -r -t 60 -u "$from" reply && [[ $reply != *Ready* ]]; do :; done
	redis debug populate 150000 key 200 >/dev/null
	host=$(redis info server | sed -n 's/^process_id:\([0-9]*\).*/\1/p')
	look
	adds_up "$name" "$host"
	between "$name: its keys are live" "$(part live)" $((35 * MIB)) $((60 * MIB))
	kill -TERM "$pid"
	land
done

for bin in /usr/lib/postgresql/*/bin; do PATH=$bin:$PATH; done
have initdb postgres psql || tap_done
share_with_all
port=$(free_port)
mkdir data
((EUID)) || chown 65534:65534 data
echo "$PGPASSWORD" >password
try "${unprivileged[@]}" initdb -N -A password --pwfile=password -U tester --no-locale data
is "a database is made" "$status" 0 || { diag "$err"; tap_done; }

sql() { psql -XAtq -h 127.0.0.1 -p "$port" -U tester -d postgres "$@"; }
answers() { sql -c 'select 1' &>/dev/null; }

for library in "" libjemalloc.so.2 libmimalloc.so.2 libtcmalloc_minimal.so.4; do
	[[ -z $library ]] || have_library "$library" || continue
	rm -rf recordings
	LD_PRELOAD=$library "$heaptally" run --children -o recordings/ -- "${unprivileged[@]}" postgres -D data \
		-c listen_addresses=127.0.0.1 -p "$port" -c unix_socket_directories= \
		-c fsync=off -c log_min_messages=fatal 2>summary &
	pid=$!
	reap "$pid"
	ok "PostgreSQL${library:+ over $library} starts" await answers || { diag "$(<summary)"; tap_done; }
	coproc client { sql 2>/dev/null; }
	echo "drop table if exists t; create table t as select repeat('x', 500) from generate_series(1, 60000);
		select pg_backend_pid();" >&"${client[1]}"
	read -r -t 60 -u "${client[0]}" backend

	look recordings/*-"$backend".htr
	adds_up "a backend" "$backend"
	near "its shared buffers are mappings" "$(part mappings)" \
		"$(kernel_rss "$backend" ' rw-s .*(/dev/zero|/SYSV|/dev/shm/Postgres)')" "$MIB"
	between "which it has inherited" "$(made '[inherited]' shared | cut -d/ -f2)" $((15 * MIB)) $((150 * MIB))
	host=$(head -n 1 data/postmaster.pid)
	look recordings/*-"$host".htr
	adds_up "the postmaster" "$host"
	echo '\q' >&"${client[1]}"
	wait "$!"
	kill -INT "$pid"
	ended "$pid"
	is "it shuts down in good order" "$status" 0
done
tap_done
