#!/bin/bash
# SPDX-License-Identifier: MIT
# Code gets the functions that it would have had, and none frees behind our back.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

MiB=1048576

# same NAME WANT COMMAND...: with us and without, it gives the status and output WANT.
same() {
	try "${@:3}"
	local alone="$status $out$err"
	record -q -- "${@:3}"
	is "$1" "$alone, $status $out$err" "$2, $2"
}

if have readelf; then
	none "the preload brings no library but libc's" \
		"$(readelf -d "$top_builddir/heaptally-malloc.so" | grep NEEDED |
			grep -Ev '\[(libc|libdl|libpthread|ld-linux.*)\.so')"
fi

compile loader '#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char **argv) {
	for (int i = 1; i < argc; i++)
		printf("%d", ((int (*)(void))dlsym(dlopen(argv[i], RTLD_LAZY), "check"))());
}' -ldl

# C++'s operators by their symbols, so that no compiler can inline them. The
# pool's blocks are not malloc's.
own='#include <stddef.h>
static char pool[64];
static int calls;
void *_Znwm(size_t size) { calls++; return pool + 16; }
void _ZdlPv(void *block) { calls += block == pool + 16; }
int check(void) { _ZdlPv(_Znwm(8)); EXTRA; return calls; }'
compile first.so "$own" -shared -fPIC -DEXTRA=
compile second.so "$own" -shared -fPIC -Wl,-z,now -DEXTRA='_ZdlPv(pool + 16)'
same "each late plug-in keeps its own new and delete" "0 23" \
	./loader ./first.so ./second.so

compile asks '#include <dlfcn.h>
#include <stdio.h>
int main(void) {
	printf("%d ", !dlerror());
	printf("%d %d", !dlsym(RTLD_DEFAULT, "_Znwm"),
	       dlsym(RTLD_DEFAULT, "free") == dlsym(dlopen("libc.so.6", RTLD_NOW), "free"));
}' -D_GNU_SOURCE -ldl
same "a C program has no operator new, and one free" "0 1 1 1" ./asks

compile libstrings.so 'char *strdup(const char *text) { return "theirs"; }' \
	-shared -fPIC -fno-builtin -Wl,--hash-style=sysv
compile copier '#include <stdio.h>
#include <string.h>
int main(void) { fputs(strdup("ours"), stdout); }' -fno-builtin "$PWD/libstrings.so" -Wl,-z,now
same "a library's own strdup stays" "0 theirs" ./copier

for name in free realloc; do
	compile wrapper.so '#include <dlfcn.h>
void *NAME(void *block, long size) {
	static void *(*next)(void *, long);
	if (!next) next = dlsym(RTLD_NEXT, TEXT);
	return next(block, size);
}' -D_GNU_SOURCE -DNAME=$name -DTEXT="\"$name\"" -shared -fPIC -fno-builtin -w -ldl
	compile resizer '#include <stdlib.h>
int main(void) { free(realloc(malloc(1), 100)); }' -fno-builtin
	same "a library that wraps only $name reaches libc's" "0 " \
		env LD_PRELOAD=./wrapper.so ./resizer
done

# glibc's guard byte depends on the address. If it is gone, glibc searches the block
# for it, so no byte there may equal it.
compile overrun '#include <mcheck.h>
#include <stdlib.h>
#include <string.h>
int main(int argc, char **argv) {
	char *block;
	if (argc > 1 && mcheck(0))
		return 1;
	block = malloc(1000);
	free(malloc(1 << 20));
	memset(block, block[1000] ^ 0x55, 1001);
	free(block);
}' -w -fno-builtin
debug=libc_malloc_debug.so.0
ulimit -c 0
if loads $debug; then
	for how in "MALLOC_CHECK_=3 ./overrun" "./overrun mcheck"; do
		read -ra words <<<"$how"
		{ try env LD_PRELOAD=$debug "${words[@]}"; } 2>/dev/null
		want="$status $err"
		record -q -- env LD_PRELOAD=$debug "${words[@]}"
		is "$how: glibc's checks still find an overrun" "$status $err" "$want"
		like "$how: as an abort" "$want" '^134 .'
		between "$how: and its blocks are counted" "$(total 6)" $((MiB + 1000)) $((MiB + 9000))
	done
else
	skip "this libc has no $debug"
fi

# hand HOW: 64 MiB go each way between the program and code that it loads so.
plug='#include <stdlib.h>
void *produce(size_t size) { return malloc(size); }
void consume(void *block) { free(block); }'
compile plug.so "$plug" -shared -fPIC
compile hand '#include <dlfcn.h>
#include <stdlib.h>
int main(int argc, char **argv) {
	const int libc = *argv[1] == *"libc";
	void *plug = libc ? dlopen("libc.so.6", RTLD_NOW) :
		dlopen(argv[2], RTLD_DEEPBIND | (*argv[1] == *"now" ? RTLD_NOW : RTLD_LAZY));
	void *(*produce)(size_t) = dlsym(plug, libc ? "malloc" : "produce");
	void (*consume)(void *) = dlsym(plug, libc ? "free" : "consume");
	for (int i = 0; i < 64; i++) consume(malloc(1 << 20));
	for (int i = 0; i < 64; i++) free(produce(1 << 19));
}' -D_GNU_SOURCE -fno-builtin -ldl
handed() {
	record -q -- "${@:2}"
	is "$1: each block is counted, and none is left" \
		"$status $(($(total 6) / MiB)) $(($(total 4) / (MiB / 4)))" "0 96 0"
}
handed "RTLD_DEEPBIND" ./hand now ./plug.so
handed "RTLD_DEEPBIND, bound late" ./hand deferred ./plug.so
handed "dlsym() on libc's handle" ./hand libc
if have_library libjemalloc.so.2; then
	compile je.so "$plug" -shared -fPIC -l:libjemalloc.so.2
	handed "RTLD_DEEPBIND over jemalloc" env LD_PRELOAD=libjemalloc.so.2 ./hand now ./je.so
fi

# The library is found by the program's own search path, as libc sees the caller.
mkdir -p sub
compile sub/libapart.so "$plug" -shared -fPIC
# shellcheck disable=SC2016 # for the dynamic linker
compile apart '#include <dlfcn.h>
#include <stdlib.h>
void *volatile kept;
int main(int argc, char **argv) {
	void (*consume)(void *) = dlsym(dlmopen(LM_ID_NEWLM, "libapart.so", RTLD_NOW), "consume");
	for (int i = 0; i < 64; i++)
		argc > 1 ? consume(malloc(1 << 20)) : (kept = malloc(1 << 20));
}' -D_GNU_SOURCE -w -fno-builtin -ldl -Wl,-rpath,'$ORIGIN/sub'
findings() { "$heaptally" explain --json r.htr | jq -r ".findings[] | $1"; }
if have jq; then
	record -- ./apart hand
	like "dlmopen: the summary names the library" "$status $(xargs <<<"$err")" \
		'^0 .*caution .*dlmopen\(\) for libapart.so.* 64.[0-9] MiB seem live'
	is "and nothing builds on the false figure" \
		"$(findings .kind | sort -u | xargs) $(grep -c 'Top holders' <<<"$err")" "caution fate 0"
	record -- ./apart
	like "a true leak beside it has the caution" "$err" 'dlmopen.. for libapart.so'
	like "and its holder" "$(findings .holder)" '^main$'
fi

tap_done
