#!/bin/bash
# SPDX-License-Identifier: MIT
# A script behaves under the Python host as it does alone, in any set-up.
# shellcheck source=tests/hosts/python/python.bash
. "${top_srcdir:?}/tests/hosts/python/python.bash"

hoard='def hoard():
    return [bytes(367) for i in range(100000)]
kept = hoard()'

alike() {
	local script='import os, sys
print(sorted(sys.modules), sorted(os.environ.keys() - {"_"}), sys.flags)
class Last:
    def __del__(self, print=print):
        print("finalized")
last = Last()
raise KeyError(1)' want
	try "$python" -c "$script"
	want=$status/$out/$err
	look -q -- -c "$script"
	is "$v: the same modules, environment, output and status" "$status/$out/$err" "$want"
}

modes() {
	look -- -X dev -c "$hoard"
	is "$v: the development mode's checks pass" "$status" 0
	near "$v: and samples go on" "$(stacks_hold ';hoard')" 42000000 8000000
	PYTHONMALLOC=malloc look -- -c "$hoard"
	near "$v: with PYTHONMALLOC=malloc, its objects are malloc's" \
		"$(stacks_hold ';hoard')" 40000000 6000000
	look -- -X tracemalloc -c "$hoard
import tracemalloc
print(tracemalloc.get_traced_memory()[0])
tracemalloc.stop()
more = hoard()"
	near "$v: tracemalloc works beside us" "$out" 42000000 2000000
	near "$v: and we go on after it" "$(figure purpose pymalloc 400)" 80000000 200000
	if PYTHONMALLOC=mimalloc "$python" -c pass 2>/dev/null; then
		PYTHONMALLOC=mimalloc look -- -c "$hoard"
		like "$v: mimalloc is said to go uncounted" "$status $err" '^0 .*mimalloc, and are not counted'
	fi
}

wrapped() {
	printf '#!%s\n%s\n' "$python" "$hoard" >script
	chmod +x script
	record --host=python -- env sh -c 'exec ./script'
	near "$v: wrappers that have no Python pass us on" "$(figure purpose pymalloc 400)" 40000000 200000
}

daemon_threads() {
	local round statuses=
	for round in 1 2 3 4 5; do
		look -q -O sample-bytes=all -- -c 'import ctypes, threading, time
libc = ctypes.CDLL(None)
def busy():
    while True:
        libc.tzset(), libc.setlocale(6, b"C"), libc.malloc(1)
for i in range(4):
    threading.Thread(target=busy, daemon=True).start()
time.sleep(0.02)'
		statuses+=$status
	done
	is "$v: threads that allocate during finalization do no harm, $round times" "$statuses" 00000
}

out_of_memory() {
	look -- -c 'def greedy():
    return bytearray(1 << 55)
try:
    greedy()
except MemoryError:
    print("caught")'
	is "$v: a MemoryError is raised" "$out" caught
	like "$v: and blamed" "${err//$'\n'/ }" 'fail.* greedy'
}

# From 3.13 they have a GIL each, and so allocate at the same time.
interpreters() {
	"$python" -c 'import _interpreters' 2>/dev/null || return 0
	look -- -c 'import _interpreters, threading
def work():
    _interpreters.exec(_interpreters.create(), """
def hoard():
    return [bytes(367) for i in range(30000)]
for i in range(10):
    kept = hoard()""")
threads = [threading.Thread(target=work) for i in range(3)]
[t.start() for t in threads], [t.join() for t in threads]'
	near "$v: several interpreters are all counted" "$(figure purpose pymalloc 400)" 36000000 500000
	near "$v: and sampled" "$(stacks_hold ';hoard')" 36000000 8000000
	! has_census || like "$v: but have no census" "$err" 'no census .* several interpreters'
	look -- -c 'import _interpreters as i; i.destroy(i.create())'
	is "$v: one may be destroyed" "$status" 0
}

embedded() {
	local libdir
	libdir=$(config 'get_config_var("LIBDIR")')
	compile embedder '#include <Python.h>
void *volatile kept;
__attribute__((noinline)) void afterwards(void) { kept = malloc(7000000); }
int main(int argc, char **argv) {
	Py_Initialize();
	PyRun_SimpleString(argv[1]);
	Py_FinalizeEx();
	afterwards();
	for (int i = 0; i < 2; i++) {
		Py_Initialize();
		PyRun_SimpleString(argv[1]);
		Py_FinalizeEx();
	}
	Py_Initialize();
	PyRun_SimpleString("def again(): return bytes(9000000)\nkept = again()");
	_exit(0);
}' -g -I"$(config 'get_path("include")')" -L"$libdir" -Wl,-rpath,"$libdir" "-lpython$v" \
		2>/dev/null || { skip "$v has no shared library" && return; }
	PYTHONHOME=$(config 'get_config_var("prefix")') record --host=python -- ./embedder "$hoard"
	near "$v: a program that embeds Python is above the script" \
		"$(stacks_hold ';main;<module>;hoard' peak)" 40000000 6000000
	near "$v: is recorded after finalization" "$(stacks_hold ';afterwards ')" 7000000 100000
	near "$v: and after further starts" "$(stacks_hold ';again')" 9000000 100000
}

# pretend VERSION [SYMBOL]: a program that exports what such a Python would.
pretend() {
	compile pretender "void Py_Initialize(void) {}
void PyObject_SetArenaAllocator(void) {}
void ${2-unused}(void) {}
const char *Py_GetVersion(void) { return \"$1 (main)\"; }
int main(void) { return 0; }" -rdynamic
	record --host=python -- ./pretender
}

each_python alike modes wrapped daemon_threads out_of_memory interpreters embedded

for version in 2.7.18 3.10.4 3.15.0; do
	pretend "$version"
	failed "Python $version" 125 "Python $version is not supported: .* 3.11 to 3.14"
done
pretend 3.13.1 _Py_DecRefShared
failed "a free-threaded build" 125 'Python 3.13.1 is a free-threaded build'
for minor in 11 12 13 14; do
	[[ ! -f $top_builddir/hosts/python/frames-$minor.o ]] || continue
	pretend "3.$minor.1"
	failed "3.$minor, which was not built for" 125 'had no headers .* PYTHONS'
	break
done
record --host=python -- true
like "another program is said to be no Python" "$err" 'no CPython'
tap_done
