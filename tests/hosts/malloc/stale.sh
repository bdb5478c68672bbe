#!/bin/bash
# SPDX-License-Identifier: MIT
# A word in a JIT's frame may point into a library that another thread is unloading.
# Here that library can't be read at all, as in the middle of dlclose().
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

if [[ $(uname -m) != x86_64 ]]; then
	skip "the generated code is x86-64's"
	tap_done
fi
compile going.so 'int f(void) { return 1; }' -shared -fPIC
compile host '#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
void *volatile kept;
void allocate(void) { kept = malloc(20000000); }
int main(void) {
	/* push rbp; mov rbp,rsp; push rsi; push rsi; call *rdi; leave; ret */
	const char code[] = "\x55\x48\x89\xe5\x56\x56\xff\xd7\xc9\xc3";
	void (*jitted)(void (*)(void), void *) = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *f = dlsym(dlopen("./going.so", RTLD_NOW), "f");
	Dl_info info;
	dladdr(f, &info);
	memcpy(jitted, code, sizeof(code));
	mprotect(info.dli_fbase, f - (char *)info.dli_fbase + 1, PROT_NONE);
	jitted(allocate, f + 8);
	syscall(231, 0);
}' -ldl
record -- ./host
is "the program ends as it does alone" "$status" 0
between "and the block has its stack" "$(stacks_hold 'allocate')" 20000000 20100000
tap_done
