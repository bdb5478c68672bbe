#!/bin/bash
# SPDX-License-Identifier: MIT
# The Python host's stacks and types, against tracemalloc and planted holders.
# shellcheck source=tests/hosts/python/python.bash
. "${top_srcdir:?}/tests/hosts/python/python.bash"

holders() { "$heaptally" profile -n 0 "$@" r.htr 2>/dev/null; }

# held REGEX: the bytes of the holders whose first line matches, by lines.
held() {
	holders --depth=1 | awk -v want="$1" '$0 ~ want {
		sum += $1 * ($2 == "MiB" ? 1048576 : $2 == "KiB" ? 1024 : 1)
	} END { printf "%.0f\n", sum }'
}

# Each holder has 300 samples or more, so a fifth is over three deviations.
against_tracemalloc() {
	local place bytes
	"$python" -X tracemalloc=4 "$here/holders.py" >truth
	is "$v: tracemalloc finds six holders" "$(wc -l <truth)" 6
	look -O sample-bytes=32K,budget=off -- "$here/holders.py"
	while read -r place bytes; do
		near "$v: $place holds what tracemalloc says" \
			"$(held "  $place( |$)")" "$bytes" $((bytes / 5))
	done <truth
	near "$v: malloc without the GIL has its Python caller" \
		"$(held 'without_gil  holders.py')" 20000000 1000000
	out=$(holders)
	like "$v: an instance has its class" "$out" 'small  holders.py:23  pymalloc/[0-9]+  Record$'
	like "$v: a large object has its type" "$out" 'large  holders.py:27  malloc/16K-32K  bytes$'
	like "$v: names keep their characters" "$out" 'größe_大  holders.py:46 .* bytes$'
	near "$v: a coroutine runs under its loop" \
		"$(stacks_hold '<module>;run;.*run_forever;.*;in_coroutine ')" \
		18660000 3000000
	near "$v: a library's frames are in the stack, though not to blame" \
		"$(stacks_hold ';through_library;loads;.*raw_decode')" 21000000 2000000
	none "$v: our own frames are in none" \
		"$("$heaptally" export -f folded r.htr 2>/dev/null | grep -E 'heaptally|allocate_any|object_malloc')"
	is "$v: none is cut" "$(figure sampling stacks-cut)" 0
}

by_default() {
	look -- "$here/holders.py"
	near "$v: by default, the largest holder is right" \
		"$(held 'small  holders.py:23')" 24000000 9000000
	look -- -c 'import os
def hoard():
    return [bytes(367) for i in range(100000)]
kept = hoard()
os.kill(os.getpid(), 9)'
	near "$v: holders survive SIGKILL" "$(stacks_hold ';hoard')" 40000000 6000000
	like "$v: and the findings blame the script" "$err" '^  holder +hoard[^ ]* \(<string>:3'
	look -O exact=0,budget=off -- -c 'def hoard():
    return [bytes(367) for i in range(100000)]
kept = hoard()'
	near "$v: exact=0 still samples" "$(stacks_hold ';hoard')" 40000000 16000000
}

# The dict that keep() gets is the one that the line before it has just freed.
recycled() {
	look -- -c 'kept = []
def keep(i): kept.append({"id": i})
for i in range(300000):
    len({"passing": i}) and keep(i)'
	like "$v: reuse through free lists is told" "$err" '^  caution +About .* are dicts'
	look -- -c 'kept = [bytes(367) for i in range(100000)]'
	none "$v: but not of other types" "$(grep 'are dicts' <<<"$err")"
}

both_languages() {
	compile extension.so '#include <Python.h>
void *volatile kept;
__attribute__((noinline)) void c_inner(void) { kept = malloc(5000000); }
PyObject *c_leak(PyObject *m, PyObject *a) { c_inner(); Py_RETURN_NONE; }
PyObject *c_calls(PyObject *m, PyObject *f) {
	PyObject *result = PyObject_CallNoArgs(f);
	kept = NULL;
	return result;
}
static PyMethodDef methods[] = { { "leak", c_leak, METH_NOARGS },
	{ "calls", c_calls, METH_O }, { 0 } };
static PyModuleDef module = { PyModuleDef_HEAD_INIT, "extension", 0, -1, methods };
PyObject *PyInit_extension(void) { return PyModule_Create(&module); }' \
		-g -O1 -shared -fPIC -I"$(config 'get_path("include")')"
	look -- -c 'import extension
def inner():
    extension.leak()
def middle():
    inner()
def outer():
    extension.calls(middle)
outer()'
	near "$v: C and Python take turns in one stack" \
		"$(stacks_hold '<module>;outer;c_calls;middle;inner;c_leak;c_inner ')" 5000000 10000
	like "$v: the user's own C is to blame, with the script above it" \
		"$(holders --depth=3 | xargs)" 'c_inner .* c_leak .* inner <string>:3'
}

numpy() {
	if ! "$python" -c 'import numpy' 2>/dev/null; then
		[[ $python == /usr/bin/* ]] && skip "not installed: python3-numpy"
		return
	fi
	OPENBLAS_NUM_THREADS=1 look -- -c 'import numpy
def matrix():
    return numpy.ones((2000, 2000))
kept = matrix()'
	near "$v: an array is blamed on the script" "$(held 'matrix  <string>:3')" 32000000 100000
	near "$v: and NumPy's Python and C are below that" \
		"$(stacks_hold ';matrix;ones;[^ ]+')" 32000000 100000
}

deep() {
	look -- -c 'import sys
sys.setrecursionlimit(20000)
def down(n):
    return down(n - 1) if n else bytes(9000000)
def climb(n):
    return climb(n - 1) if n else bytes(8000000)
kept = down(3000), climb(9000)'
	is "$v: 3,000 frames are all there" "$("$heaptally" export -f folded r.htr 2>/dev/null |
		awk -F ';down' '/ 9000[0-9][0-9][0-9]$/ { print NF - 1 }')" 3001
	near "$v: and a deeper stack is marked as cut" \
		"$(stacks_hold '^.cut.;climb')" 8000000 1000000
}

each_python against_tracemalloc by_default recycled both_languages numpy deep
tap_done
