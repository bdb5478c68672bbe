#!/bin/bash
# SPDX-License-Identifier: MIT
# A program that lives within its seccomp filter alone does so with us too.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

ulimit -c 0
compile confine '' "$top_srcdir/tests/tools/run/confine.c" -D_GNU_SOURCE -g -fno-builtin -ldl
if ! ./confine prctl kill deny '' >/dev/null; then
	skip "this kernel or container allows no seccomp filter"
	tap_done
fi

# works NAME ARGUMENT...: and its 200 blocks are all counted and sampled.
works() {
	record -O sample-bytes=16K,budget=off,interval=1ms,stack-probe=on -- ./confine "${@:2}"
	is "$1" "$status $out $(($(total 4) / 100000)) $((($(stacks_hold confined_work) + 500000) / 1000000))" \
		"0 done 200 20" || diag "$err"
}

least=$(numbers write exit_group)
for how in prctl syscall handle; do
	works "by $how, a filter that kills for all but write and exit" $how kill allow "$least"
done
like "what it can't read is unknown" "$err" '^  mapped +unknown$'
works "one that raises a signal" prctl trap allow "$least"
works "one that fails the calls" prctl errno allow "$least"
works "one that looks at arguments" prctl argument allow "$(numbers exit_group)"
works "one that fails close" prctl errno deny "$(numbers close)"
works "strict mode" strict kill deny ''
works "one that forbids nothing of ours" syscall kill deny "$(numbers ptrace mount)"
like "leaves the readings as they were" "$err" '^  mapped +3[89].[0-9] MiB at the end'

forks=$least,$(numbers clone wait4 set_robust_list)
record -q -- ./confine prctl kill allow "$forks" fork
is "a fork under a filter" "$status $out" "0 done"
record -q --children -- ./confine prctl kill allow "$forks" fork
is "and with --children" "$status $out" "0 done"

compile threads '#include <pthread.h>
#include <stdlib.h>
static void *work(void *arg) { return malloc(9 << 20); }
int main(void)
{
	pthread_t thread;

	return pthread_create(&thread, 0, work, 0) || pthread_join(thread, 0);
}' -pthread -fno-builtin
try ./confine prctl kill deny "$(numbers sched_getaffinity)" \
	"$heaptally" run -q -o r.htr -- ./threads
is "run itself under a filter without sched_getaffinity" \
	"$status $(($(stacks_hold work) >> 20))" "0 9"

record -q -- ./confine prctl kill deny "$(numbers socket sched_getaffinity renameat2 statfs)" \
	"$(command -v env)" ./threads
is "a filter is obeyed through two execs, and the program recorded" \
	"$status $(($(stacks_hold work) >> 20))$err" "0 9"
record -q -- ./confine prctl kill deny "$(numbers getpid)" ./threads
like "one that leaves too little ends the recording, with the cause" "$err" \
	'threads is under a seccomp filter'

# Every call that we add to a program's own is forbidden in turn.
have strace || tap_done
calls_in() { sed -n 's/^\([0-9]* *\)\?\([a-z_0-9]*\)(.*/\2/p' "$@" | sort -u; }
compile family '#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int argc, char **argv)
{
	int status = 0;

	free(malloc(1 << 20));
	if (argc == 1 && !fork())
		execl(*argv, *argv, "child", NULL);
	if (argc == 1)
		wait(&status);
	return write(1, status ? "-" : "+", 1) != 1;
}' -fno-builtin
if ! strace -f -o alone ./family >/dev/null 2>&1; then
	skip "tracing is not allowed here"
	tap_done
fi
strace -ff -o with "$heaptally" run -q --children -o r.htr -- ./family >/dev/null
rm "$(grep -l '^execve.*heaptally"' with.*)"
ours=$(comm -13 <(calls_in alone) <(for file in with.*; do
	sed -n '/^execve.*family"\]/,$p' "$file"
	grep -q '^execve.*family"\]' "$file" || cat "$file"
done | calls_in))
between "the preload makes system calls of its own" "$(wc -w <<<"$ours")" 10 60
harmed=
for call in $ours; do
	rm -f r.*.htr
	record -q --children -- ./confine prctl kill deny "$(numbers "$call")" ./family
	[[ $out == ++ && ($status == 0 || $status == 125) ]] || harmed+=" $call"
done
none "none of them kills the program" "$harmed"

tap_done
