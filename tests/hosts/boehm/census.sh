#!/bin/bash
# SPDX-License-Identifier: MIT
# The Boehm host's census of a C program, and when it is taken.

# shellcheck source=tests/hosts/boehm/boehm.bash
. "${top_srcdir:?}/tests/hosts/boehm/boehm.bash"
need_census

boehm '' "$subject" sparse
is "the default takes one" "$(gauge taken)" 1
is "in one more collection" "$(gauge collections)" $(($(said collections) + 1))
is "types are kinds" "$(pages '.types[0].name')" atomic
near "which pin a page for each survivor" "$(of_type atomic pinned_pages)" 1250 3
near "with these bytes" "$(of_type atomic live_bytes)" 160000 10
near "a large object is there" "$(of_type normal live_bytes)" 320000 3
is "no page is invalid" "$(gauge pages-lost)" 0

boehm '' "$subject" kinds
is "uncollectable objects, and not the freed ones" \
	"$(of_type uncollectable live_bytes)" 512000

for steps in threads 'incremental threads'; do
	# shellcheck disable=SC2086
	GC_MARKERS=1 GC_PRINT_STATS=1 boehm census=every "$subject" $steps collect
	near "$steps: live bytes" "$(pages .live_bytes)" "$(in_use)" 2
	between "$steps: census=every" "$(gauge taken)" 2 "$(said collections)"
	is "$steps: no page is invalid" "$(gauge pages-lost)" 0
done

boehm census=off "$subject" sparse
is "census=off forces nothing" "$(gauge collections)" "$(said collections)"

boehm '' "$subject" last-words
is "the collection at exit runs no finalizer" \
	"$(gauge taken)/$(grep -c finalizer <<<"$out")" 1/0

boehm '' "$subject" sparse disable
like "one that can't run is explained" "$status $err" \
	'^0 .*no census at exit: collection is disabled'

launch --host=boehm -O census=off -- "$subject" sparse wait
run pages --json --timeout=50s "${reply#pid }"
is "a running program answers" "$status" 0 || diag "$err"
near "with its pages" "$(jq '.types[0].pinned_pages' <<<"$out")" 1250 3
land
is "and goes on" "$status" 0

tap_done
