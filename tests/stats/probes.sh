#!/bin/bash
# SPDX-License-Identifier: MIT
# Real tracers read the right values from each USDT probe.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"

host=$top_builddir/tests/stats/probe-host
scripts=$top_srcdir/contrib/bpftrace
# LeakSanitizer can't run under a debugger.
export ASAN_OPTIONS=detect_leaks=0

# gdb_probe NAME CONVERSION...: commands that print its arguments.
gdb_probe() {
	local name=$1 args='' n=0 conversion
	shift
	for conversion; do
		[[ $conversion == %s ]] && args+=', (char *)' || args+=', '
		args+="\$_probe_arg$((n++))"
	done
	printf '%s\n' "break -probe-stap heaptally:$name" commands silent \
		"printf \"= $name $*\\n\"$args" continue end
}

run_gdb() {
	gdb -nx -batch -iex 'set debuginfod enabled off' -x "$tmp/gdb" \
		--args "$@" 2>&1
}

with_gdb() {
	local out probe
	{
		gdb_probe reserved_pages %lu %lu
		gdb_probe gc_request %lu %lu %s %s
		gdb_probe gc_start %lu %lu %lu %lu %lu
		gdb_probe gc_end %lu %lu %lu %lu %lu
		gdb_probe limit %ld %ld %s %s %lu
		gdb_probe sample %lu %lu %ld %ld
		gdb_probe alloc_outline %#lx %lu %s %s %lu
		echo run
	} >"$tmp/gdb"
	out=$(run_gdb "$host")
	is "gdb reads every probe" "$(sed -n 's/^= //p' <<<"$out")" "\
reserved_pages 60 100
gc_request 110 100 nursery heap full
gc_start 120 101 1 2000000 60
gc_end 30 5000000000 1 5000000 90
limit 60 50 nursery objects 4096
limit 100 99 nursery total 4096
sample 1 2005000000 245760 409600
alloc_outline 0x7000 123456 objects Vector 123456" || diag "$out"

	sed -i '/:alloc_outline$/,/^end$/d' "$tmp/gdb"
	out=$(run_gdb "$top_builddir/examples/collector/collector" \
		-t 1 -n 4000 -m 64 -l 64)
	for probe in reserved_pages gc_request gc_start gc_end; do
		like "the collector fires $probe" "$out" \
			"^= $probe [1-9][0-9]* 4096( |\$)"
	done
	like "and sample" "$out" '= sample 1 '
}

# traces SCRIPT REGEX...: its output has a line like each.
traces() {
	local script=$1 out regex
	shift
	out=$(timeout 120 bpftrace "$scripts/$script" -c "$host" "$host" 2>&1)
	for regex; do
		like "$script prints $regex" "$out" "$regex"
	done
}

with_bpftrace() {
	if ! timeout 120 bpftrace -c "$host" \
		-e "uprobe:$host:main { printf(\"attached\\n\"); }" 2>&1 |
		grep -x attached >/dev/null; then
		skip "bpftrace is not permitted here"
		return
	fi
	traces gc-log.bt \
		' request +110 +100 +nursery: heap full$' \
		' start +120 +101 +#1 after 2000 us, at 60 pages/s$' \
		' end +30 +5000000000 +#1 took 5000 us, freed 90 pages$'
	traces gc-pauses.bt '^\[1K, 2K\) +1 ' '^\[4K, 8K\) +1 ' \
		'^@requests\[nursery, heap full\]: 1$'
	traces reserved-pages.bt ',60,100$' ',110,100$' ',120,101$' \
		',30,5000000000$'
	traces samples.bt ' 1 +2005 +245760 +409600$'
	traces outline-allocs.bt '^@bytes\[objects, Vector\]: 123456$' \
		'^\]: 123456$'
}

if ! grep -q 'define HTALLY_USDT' "$top_builddir/config.h"; then
	skip "built without USDT probes"
	tap_done
fi
have gdb && with_gdb
have bpftrace && with_bpftrace
tap_done
