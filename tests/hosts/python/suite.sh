#!/bin/bash
# SPDX-License-Identifier: MIT
# A part of CPython's own tests, sampled densely: memory, frames and threads.
# shellcheck source=tests/hosts/python/python.bash
. "${top_srcdir:?}/tests/hosts/python/python.bash"

parts=(test_array test_bytes test_class test_coroutines test_deque test_descr
	test_dict test_finalization test_frame test_generators test_gc test_list
	test_sys_settrace test_threading_local test_tracemalloc test_tuple)

verdicts() { sed -n 's/ ([0-9.]*s)$//; s/.* \.\.\. \(ok\|FAIL\|ERROR\)$/\1/p' | sort | uniq -c; }

suite() {
	local command=(-m unittest -v "${parts[@]/#/test.}") alone
	if ! "$python" -c 'import test.test_gc' 2>/dev/null; then
		[[ $python == /usr/bin/* ]] && skip "not installed: libpython$v-testsuite"
		return
	fi
	alone=$("$python" "${command[@]}" 2>&1 </dev/null | verdicts)
	like "$v: over a thousand of its tests pass alone" "$alone" '^ *[0-9]{4,} ok$'
	"$heaptally" run -q --host=python -o r.htr -O sample-bytes=2K,budget=off -- \
		"$python" "${command[@]}" >recorded 2>&1 </dev/null
	is "$v: and the same under the host" "$(verdicts <recorded)" "$alone" ||
		diag "$(grep -E '^(FAIL|ERROR)' recorded)"
	between "$v: which took many samples" "$(figure sampling samples)" 20000 100000000
	none "$v: and no count went below zero" "$(counters | awk '$1 == "purpose" && $4 < 0')"
}

each_python suite
tap_done
