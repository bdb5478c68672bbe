#!/bin/bash
# SPDX-License-Identifier: MIT
# A child that starts from an awkward place runs as it would alone.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

ulimit -c 0
compile forks '' "$top_srcdir/tests/tools/run/forks.c" -D_GNU_SOURCE -O1 -fno-builtin \
	-pthread -Wl,-z,now

# starts NAME CASE RECORDINGS: with --children, it leaves so many.
starts() {
	if ! timeout 60 ./forks "$2"; then
		skip "$1: not even alone, on this machine"
		return
	fi
	record -q -- ./forks "$2"
	is "$1" "$status $err" "0 "
	rm -rf t
	run run -q --children -o t/ -- ./forks "$2"
	is "$1, with --children" "$status $err $(find t -name '*.htr' | wc -l)" "0  $3"
}

starts "while another thread has the linker's list" list 2
starts "from a handler, and back into the allocation that it interrupted" handler 301
starts "the same with two forks" twice 201
starts "with 4 KiB of stack" little 2
starts "an exec with 4 KiB of stack" clone 2
starts "shells from several threads, with no environment" shells 101

rm -rf t
run run -q --children -o t/ -- ./forks chain
read -r _ _ _ mapped _ < <(counters "$(printf '%s\n' t/* | sort -V | tail -n 1)" | grep ^mapped)
is "a long line of forks keeps our address space bounded" "$status" 0
between "and out of what is mapped" "$mapped" 1 4000000

record -q --children -- sh -c '(ulimit -f 1; exec ./forks list 2>errors); true'
like "a child that can't be recorded is told of" "$err" "goes on unrecorded"
none "but not in its own file" "$(<errors)"

tap_done
