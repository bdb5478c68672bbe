#!/bin/bash
# SPDX-License-Identifier: MIT
# The census of pymalloc's pools, against planted objects and the counters.
# shellcheck source=tests/hosts/python/python.bash
. "${top_srcdir:?}/tests/hosts/python/python.bash"

if ! has_census; then
	skip "the census is compiled out"
	tap_done
fi

planted() {
	local type
	for type in Pinner Passer WithDict; do census_of "$type" objects "$1"; done | xargs
}

at_exit() {
	local mode complex
	for mode in pymalloc debug; do
		PYTHONMALLOC=$mode look -- -c pass
		complex=$(census_of complex objects)
		PYTHONMALLOC=$mode look -- "$here/pools.py" exit
		is "$v, $mode: each class has its instances" "$(planted r.htr)" '3000 0 901'
		is "$v, $mode: what only looks like an object is none" \
			$(($(census_of complex objects) - complex)) 1357
		is "$v, $mode: its bytes are the counters'" \
			"$("$heaptally" pages --json r.htr 2>/dev/null | jq .live_bytes)" \
			"$(counters | awk '$1 $2 == "purposepymalloc" { n += $4 } END { print n }')"
		like "$v, $mode: the findings name the type that pins" "$err" '^  pins +Pinner pins'
	done
}

on_request() {
	rm -f enough
	launch --host=python -o r.htr -- "$python" "$here/pools.py" serve
	run pages --json --timeout=60s "$reply"
	is "$v: a running script answers" \
		"$(jq '.types[] | select(.name == "Pinner").objects' <<<"$out")" 3000
	touch enough
	land
	is "$v: and ends as it would" "$status" 0
}

with_collections() {
	look -O census=every -- "$here/pools.py" kill
	is "$v: a collection's census survives SIGKILL" "$(planted r.htr)" '3000 0 901'
}

# A new class may come to lie where an old one did.
classes_that_go() {
	look -O sample-bytes=1K,budget=off -- -c 'import gc
for round in range(30):
    kind = type("Kind%d" % round, (), {"__slots__": ("a",)})
    kept = [kind() for i in range(500)]
    gc.collect()'
	is "$v: only the last class has instances" \
		"$(census_of Kind28 objects) $(census_of Kind29 objects)" '0 500'
	is "$v: and each has its samples" "$("$heaptally" profile --profile=allocated \
		--by=type -n 0 r.htr 2>/dev/null | grep -c ' Kind[0-9]*$')" 30
}

each_python at_exit on_request with_collections classes_that_go
tap_done
