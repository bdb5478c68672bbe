#!/bin/bash
# SPDX-License-Identifier: MIT
# The malloc preload's counters and samples, against the program's own count.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

MiB=1048576
read -ra cxx <<<"${CXX:-c++}"
cxx+=(-std=c++17 -fsized-deallocation -O1 -g -pthread "$top_srcdir/tests/hosts/malloc/objects.cc")
"${cxx[@]}" -o objects
"${cxx[@]}" -o replaced -DREPLACE_NEW
"${cxx[@]}" -o objects.so -shared -fPIC

by_class() { counters | awk '$1 == "purpose" { print $6, $7 }'; }

# What libc allocates for itself is the same with no rounds, and cancels out.
family() {
	local name=$1 options=$2 alone=${alone-} idle before
	shift 2
	record -O "$options" -- "$@" "$subject" family 0 ${alone:+"$alone"}
	idle=$(calls) before=$(by_class)
	record -O "$options" -- "$@" "$subject" family 3000 ${alone:+"$alone"}
	is "$name, $options: calls, and each class's bytes added and removed" \
		"$(($(calls) - idle))
$(paste <(by_class) - <<<"$before" |
			awk '{ printf "%.0f %.0f\n", $1 - $3, $2 - $4 }')" "$out"
}

objects() {
	local name=$1 idle added live
	shift
	record -O sample-bytes=off -- "$@" ./objects 0
	idle=$(calls) added=$(total 6) live=$(total 4)
	record -O sample-bytes=off -- "$@" ./objects 500
	is "$name: new and delete in every form, each counted once" \
		"$(($(calls) - idle)) $(($(total 4) - live))" "${out%% *} 0"
	# glibc's sizes depend on what is free nearby.
	read -r _ bytes _ <<<"$out"
	between "$name: and their bytes" $(($(total 6) - added - bytes)) -9999 9999
	record -O sample-bytes=all -- "$@" ./objects 20
	is "$name: exceptions and pthread_exit unwind as ever" \
		"$status $(cut -d ' ' -f 3 <<<"$out")" "0 804"
	is "$name: a sample of new has its caller" \
		"$(stacks_hold 'objects;shop::stock')" $((3 * MiB))
}

allocator() {
	local name=$1
	shift
	family "$name" sample-bytes=off "$@"
	alone=alone family "$name, one thread" sample-bytes=64K "$@"
	family "$name" sample-bytes=all "$@"
	# The rounds are checked above; this is for what cancelled out there.
	record -- "$@" "$subject" family 0
	none "$name: no class is negative" \
		"$(counters | awk '$1 == "purpose" && $4 < 0')"
	objects "$name" "$@"
	record -O sample-bytes=all -- "$@" "$subject" failures
	is "$name: failures and errno are the allocator's own" "$status" 0 ||
		diag "$err"
	is "$name: a sample outlives a failed realloc, and no other" \
		"$(stacks_hold survivor)" 12345
}

allocator glibc
mimalloc=libmimalloc.so.3
loads $mimalloc || mimalloc=libmimalloc.so.2
for library in libjemalloc.so.2 $mimalloc libtcmalloc.so.4; do
	have_library "$library" && allocator "$library" env LD_PRELOAD="$library"
done
family "without rseq" rseq=0,sample-bytes=off

# same NAME COMMAND...: its output and status are as without us.
same() {
	local want
	try "${@:2}"
	want="$status $(cut -d ' ' -f 1,3- <<<"$out")"
	record -O sample-bytes=4K -- "${@:2}"
	is "$1" "$status $(cut -d ' ' -f 1,3- <<<"$out")" "$want"
}
same "the new handler runs, and bad_alloc is thrown" ./objects 1 exhaust
like "which is so" "$(xargs <<<"$out")" "handler bad_alloc null"
same "a program's own new still serves new[]" ./replaced 10
have_library libjemalloc.so.2 &&
	same "jemalloc's new runs out as ever" \
		env LD_PRELOAD=libjemalloc.so.2 ./objects 1 exhaust
compile loader '#include <dlfcn.h>
int main(void) {
	int (*run)(long, _Bool) = dlsym(dlopen("./objects.so", RTLD_NOW), "objects");
	return run(10, 1);
}' -ldl
same "C++ that a C program loads later runs out as ever" ./loader

if have valgrind; then
	seq 1000 >numbers
	record -- sort -S 1M -r numbers
	is "sort makes as many calls as valgrind counts" "$(calls)" \
		"$(valgrind sort -S 1M -r numbers 2>&1 >/dev/null |
			sed -n 's/.*heap usage: \([0-9,]*\) allocs.*/\1/p' | tr -d ,)"
fi

compile libearly.so '#include <stdlib.h>
void *early;
__attribute__((constructor)) void allocate_early(void) { early = malloc(5 << 20); }
' -shared -fPIC -g
compile late '#include <stdlib.h>
extern void *early;
int main(void) { free(early); }' "$tmp/libearly.so"
record -O sample-bytes=all -- ./late
is "a library's constructor is counted and sampled" \
	"$(live 4M-8M "$(counters)") $(stacks_hold allocate_early peak)" \
	"0 $((5 * MiB))"

record -O exact=0,sample-bytes=all -- "$subject" hold 6 </dev/null
is "exact=0 has no counters" "$(counters | grep -c ^purpose)" 0
is "but samples, with a thread's whole stack" \
	"$(stacks_hold 'hold_on_thread;hold_blocks')" $((6 * MiB))
between "and shows RSS" "$(gauge peak-rss)" $((5 * MiB)) $((30 * MiB))

record -O seed=1,budget=off,sample-bytes=64K -- "$subject" family 20000
between "samples estimate the bytes that were counted" \
	$((100 * $(stacks_hold . allocated) / $(total 6))) 90 103

record -O seed=1,budget=off -- "$subject" hold 40 </dev/null
between "a default recording is at most 16 MiB" "$(stat -c %s r.htr)" 1 $((16 * MiB))
between "mapped covers what is live" "$(counters | awk '$1 == "mapped" { print $4 }')" \
	$((40 * MiB)) $((64 * MiB))
like "the summary names the top holder" "$err" \
	'^ *[34][0-9]\.[0-9] MiB +(9[0-9]|100)% .* hold_blocks'

launch -o r.htr -- "$subject" touch 50
rss_is_current() { (($(gauge rss) > 50 * MiB)); }
ok "an idle program's RSS is kept current" await rss_is_current
land

launch -o r.htr -O interval=1ms -- "$subject" trickle
printf '%040d' 0 >&"$feed"
land
between "a program that allocates little is still sampled on time" \
	"$(counters | awk '$1 == "sample" { print $2 }')" 38 200

record -O exact=0 -- "$subject" hold 5 </dev/null
like "exact=0: top doesn't claim that nothing is used" "$("$heaptally" top r.htr)" \
	'^Memory +[0-9.]+ MiB mapped; its use is not counted$'

tap_done
