#!/bin/bash
# SPDX-License-Identifier: MIT
# What an allocation asks of libc: nothing that can wait, or that the program owns.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

have nm readelf || tap_done
preload=$top_builddir/heaptally-malloc.so

compile plug.so '#include <stdlib.h>
void *produce(size_t size) { void *volatile block = malloc(size); return block; }
' -shared -fPIC

# A function for each that the preload imports, which tells of a call from inside
# an allocation. With SPY they are put into the preload's own table, once it has
# bound that; otherwise they only stand in the program, under libc's names.
imports=$(nm -D "$preload" | awk '$1 == "U" { sub(/@.*/, "", $2); print $2 }' |
	grep -Ev '^(_|environ$|program_invocation)')
cat >front.c <<'EOF'
#include <stddef.h>
typedef long function(long, long, long, long, long, long);
void *dlsym(void *, const char *);
int fputs_unlocked(const char *, void *);
extern void *stderr;
extern _Thread_local volatile int inside;
#ifdef SPY
#define NAME(name) spy_##name
#else
#define NAME(name) name
#endif
#define FRONT(name) long NAME(name)(long a, long b, long c, long d, long e, long f) { \
	static function *real; static int told; const int was = inside; \
	inside = 0; \
	if (!real) real = dlsym((void *)-1, #name); \
	if (was && !told++) fputs_unlocked(#name "\n", stderr); \
	inside = was; \
	return real(a, b, c, d, e, f); }
EOF
grep -vx dlsym <<<"$imports" | sed 's/.*/FRONT(&)/' >>front.c
busy=("$top_srcdir/tests/hosts/malloc/busy.c" front.c -D_GNU_SOURCE -O1 -w
	-fno-builtin -rdynamic -pthread -ldl)
compile owner '' "${busy[@]}"

# The table's slots, by their offsets in the file.
{
	echo '#include <link.h>
#include <sys/mman.h>
#include <unistd.h>
static void put(char *base, long offset, void *function) {
	mprotect((void *)((long)(base + offset) & -getpagesize()), 1, PROT_READ | PROT_WRITE);
	*(void **)(base + offset) = function;
}
__attribute__((constructor)) static void spy(void) {
	Dl_info preload;
	dladdr(dlsym(RTLD_DEFAULT, "malloc"), &preload);'
	readelf -rW "$preload" | awk '{ sub(/@.*/, "", $5); print $1, $5 }' |
		grep -Fw -e "$(grep -vx dlsym <<<"$imports")" |
		sed 's/\(.*\) \(.*\)/void spy_\2(); put(preload.dli_fbase, 0x\1, spy_\2);/'
	echo '}'
} >spy.c
compile spied '' spy.c -DSPY "${busy[@]}"

# None of these locks, allocates or is a cancellation point. pthread_setspecific()
# allocates only for a late key, which the preload does without, and sysconf() is
# asked only for the page size.
harmless='mem(chr|cmp|cpy|move|set)|bcmp|str(chr|cmp|len|nlen|ncmp|str)|clock_gettime'
harmless+='|getauxval|getpagesize|sysconf|pthread_(self|setspecific)'
harmless+='|madvise|readlink|stat|statfs|syscall'

for options in sample-bytes=512K sample-bytes=all,stack-probe=on exact=0; do
	record -q -O $options -- ./owner
	is "$options: errno is kept, and no allocation is cancelled" "$status" 0
	none "$options: the program's own versions of libc's functions are not called" "$err"
	record -q -O $options -- ./spied
	like "$options: the spy sees the preload's calls" "$status $(xargs <<<"$err")" \
		'^0 .*clock_gettime'
	none "$options: and all are harmless" "$(grep -Evx "$harmless" <<<"$err")"
done
record -q -O log-file=log,interval=1ms -- ./owner
is "nor does a log change any of that" "$status $err" "0 "

# libc allocates under the thread's lock here. The stacks are of every kind.
compile bounds.so '#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
static void *volatile kept;
static volatile int done;
__attribute__((noinline)) static void far_down(int left) {
	volatile char pad[3000];
	if (left) far_down(left - 1); else kept = malloc(1000);
	*pad = 0;
}
static void *asker(void *arg) {
	pthread_attr_t attr;
	pthread_getattr_np(pthread_self(), &attr);
	pthread_attr_destroy(&attr);
	far_down(5);
	done = 1;
	return arg;
}
static void on_timer(union sigval value) { asker(0); }
int threads(void) {
	static _Alignas(64) char own[1 << 18];
	struct sigevent event = { .sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_timer };
	pthread_attr_t attrs[3];
	pthread_t thread;
	timer_t timer;
	for (int i = 0; i < 3; i++) pthread_attr_init(&attrs[i]);
	pthread_attr_setstack(&attrs[1], own, sizeof(own));
	pthread_attr_setguardsize(&attrs[2], 1 << 20);
	for (int i = 0; i < 3; i++) {
		pthread_create(&thread, &attrs[i], asker, 0);
		pthread_join(thread, 0);
	}
	done = 0;
	timer_create(CLOCK_MONOTONIC, &event, &timer);
	timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 1 }, 0);
	while (!done) usleep(1000);
	return 0;
}' -D_GNU_SOURCE -shared -fPIC -pthread -lrt
compile deep '#include <dlfcn.h>
#include <unistd.h>
int main(void) {
	alarm(30);
	return ((int (*)(void))dlsym(dlopen("./bounds.so", RTLD_NOW | RTLD_DEEPBIND), "threads"))();
}' -D_GNU_SOURCE -ldl
record -q -O sample-bytes=all -- ./deep
is "a sample under libc's lock on the thread" "$status" 0
is "each kind of thread has whole stacks" "$(stacks_hold 'asker(;far_down)+ ')" 4000

# The list of handlers outgrows its first room, under its lock.
compile libhandlers.so '#include <pthread.h>
#include <unistd.h>
static void nothing(void) {}
__attribute__((constructor)) static void add(void) {
	alarm(30);
	for (int i = 0; i < 200; i++) pthread_atfork(nothing, 0, 0);
}' -shared -fPIC -pthread
compile handlers 'int main(void) {}' -Wl,--no-as-needed "$PWD/libhandlers.so"
record -- ./handlers
is "the first allocation of all is under a lock of libc's" "$status" 0
between "and is counted" "$(total 4)" 1000 100000

compile small '#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
static void *work(void *arg) {
	volatile char used[4096];
	for (int i = 0; i < 300; i++) free(malloc(used[0] = 1 << 20 | 1));
	for (int i = 0; i < 300; i++) free(malloc(1 << 20));
	return arg;
}
int main(void) {
	pthread_attr_t attr;
	pthread_t thread;
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN);
	return pthread_create(&thread, &attr, work, 0) || pthread_join(thread, 0);
}' -w -fno-builtin -pthread -Wl,-z,now
record -q -O interval=1ms -- ./small
is "the smallest stack, with 4 KiB in use, has room for samples" "$status" 0

tap_done
