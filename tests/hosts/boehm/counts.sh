#!/bin/bash
# SPDX-License-Identifier: MIT
# The Boehm host's counters and events, against the collector's own figures.

# shellcheck source=tests/hosts/boehm/boehm.bash
. "${top_srcdir:?}/tests/hosts/boehm/boehm.bash"

# Parallel marking makes the collector's in-use figure approximate.
for steps in churn threads 'incremental churn' 'incremental threads'; do
	# shellcheck disable=SC2086
	GC_MARKERS=1 GC_PRINT_STATS=1 boehm census=off,budget=off \
		"$subject" $steps collect
	is "$steps: runs" "$status" 0
	near "$steps: all bytes" "$(total 6)" "$(said total)" 1
	near "$steps: live bytes" "$(total 4)" "$(in_use)" 2
	is "$steps: mapped" "$(row total 4)" "$(said heap)"
	is "$steps: collections" "$(gauge collections)" "$(said collections)"
	is "$steps: pages in use" "$(gauge reserved-pages)" \
		$(($(said used) / 4096))
done
is "that was incremental" "$(said incremental)" 1
like "and so were some of its collections" "$(counters)" '^gc-kind +incremental collections [1-9]'

GC_MARKERS=4 boehm '' "$subject" threads
near "parallel marking: all bytes" "$(total 6)" "$(said total)" 1

boehm census=off,budget=off "$subject" kinds collect
near "atomic" "$(row atomic 4)" 256000 2
is "uncollectable, added" "$(row uncollectable 6)" 1024000
is "uncollectable, less GC_free" "$(row uncollectable 4)" 512000
is "atomic and uncollectable" "$(row atomic-uncollectable 4)" 128000
near "custom" "$(row custom 4)" 2048000 1

# 1250 objects of 128 bytes are left, one on each of their pages.
boehm census=off,budget=off "$subject" sparse collect
near "a walk finds the survivors" "$(row atomic 4)" 160000 10
is "and is the latest collection's" "$(gauge survived-age)" 0
mapfile -t collects < <(yes collect | head -n 30)
boehm census=off "$subject" sites sparse "${collects[@]}"
# The last one may happen to be a walk, but not in three runs.
for _ in 1 2; do
	(($(gauge survived-age))) ||
		boehm census=off "$subject" sites sparse "${collects[@]}"
done
ok "walks are rationed" test "$(gauge survived-age)" -gt 0
between "live is then between the truth and the pages in use" "$(total 4)" \
	2400000 "$(said used)"

boehm census=off "$subject" shrink
ok "the collector unmapped" test "$(said unmapped)" -gt $((30 << 20))
is "mapped follows" "$(row total 4)" "$(said heap)"
ok "as removed" test "$(row total 7)" -ge "$(said unmapped)"
is "explicit requests" "$(gauge requests)" 4

boehm census=off "$subject" mortals
ok "finalizers ran" test "$(said finalized)" -gt 900
near "what they allocate counts" "$(row normal 6)" "$(said total)" 4

boehm census=off "$subject" listen
is "the program's listener hears" "$(said heard)" 2
is "and so do we" "$(gauge collections)" "$(said collections)"
like "all were full ones" "$(counters)" "^gc-kind +full collections $(said collections)$"

compile listener '#include <gc/gc.h>
#include <gc/gc_mark.h>
#include <stdio.h>
static void heard(GC_EventType event) { if (event == GC_EVENT_START) puts("event"); }
static void started(void) { puts("start"); }
int main(void) {
	GC_INIT();
	GC_set_on_collection_event(heard);
	GC_set_start_callback(started);
	GC_gcollect();
}' -lgc
boehm '' ./listener
is "it hears nothing of the census at exit" "$out" "$(./listener)"

boehm census=off "$subject" sites child
is "a forked child runs" "$status" 0
near "and counts nothing here" "$(total 6)" "$(said total)" 1

boehm exact=0,census=off "$subject" churn
is "exact=0 has no kinds" "$status/$(total 6)" 0/0
ok "but has samples" test "$(gauge samples)" -gt 0

# shellcheck disable=SC2016
boehm '' sh -c 'exec "$0" sites' "$subject"
near "behind a wrapper script" "$(total 6)" "$(said total)" 1

boehm census=off "$subject" sites unseen
like "bytes that pass no hook are owned up to" "$err" 'only 3[0-9]% of the allocated'

boehm '' true
failed "a program without libgc" 125 'no use of the shared libgc'

compile plugin.so '#include <gc/gc.h>
int work(void) { GC_INIT(); GC_gcollect(); return !GC_malloc(5000); }' \
	-shared -fPIC -lgc
compile loader '#include <dlfcn.h>
#include <stdio.h>
int main(void) {
	int (*work)(void) = dlsym(dlopen("./plugin.so", RTLD_NOW), "work");
	return work() || puts("worked") < 0;
}' -ldl
boehm '' ./loader
is "libgc from dlopen works, unrecorded" "$status/$out" 125/worked

tap_done
