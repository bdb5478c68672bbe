#!/bin/bash
# SPDX-License-Identifier: MIT
# The Boehm host's samples: the right stacks, and no object kept alive.

# shellcheck source=tests/hosts/boehm/boehm.bash
. "${top_srcdir:?}/tests/hosts/boehm/boehm.bash"

# Two sites take 40,000 objects each from one free list, and one keeps them.
bytes=$((40000 * 48))
options=census=off,budget=off,max-live=100000

boehm $options,sample-bytes=all "$subject" sites collect
is "all: the first site" "$(stacks_hold site_kept allocated)" $bytes
is "all: the second site" "$(stacks_hold site_dropped allocated)" $bytes
is "all: what is kept is live" "$(stacks_hold site_kept)" $bytes
between "all: what is dropped is not" "$(stacks_hold site_dropped)" 0 480
sampled=$(gauge survived)
boehm $options,sample-bytes=off "$subject" sites collect
near "as much survives with no samples" "$sampled" "$(gauge survived)" 1

# About 470 samples a site, so 20% is over four standard deviations.
for mode in collect incremental; do
	boehm $options,sample-bytes=4K "$subject" $mode sites collect
	near "4K, $mode: the first site" "$(stacks_hold site_kept)" $bytes 20
	near "4K, $mode: the second site" \
		"$(stacks_hold site_dropped allocated)" $bytes 20
	between "4K, $mode: which holds nothing" \
		"$(stacks_hold site_dropped)" 0 $((bytes / 50))
done

GC_FIND_LEAK=1 boehm $options,sample-bytes=4K "$subject" sites
near "lists are sampled whole when leaks are sought" \
	"$(stacks_hold site_ allocated)" $((2 * bytes)) 20

# The subject fails if a list that was cut hands an object out twice.
for mode in collect incremental; do
	boehm $options,sample-bytes=2K "$subject" $mode threads collect
	is "threads, $mode: objects stay whole" "$status" 0 || diag "$err"
	near "threads, $mode: allocated" "$(stacks_hold . allocated)" \
		"$(said total)" 15
	near "threads, $mode: live" "$(stacks_hold .)" "$(gauge survived)" 25
done

boehm $options,sample-bytes=all "$subject" kinds
is "GC_free ends a sample" "$(stacks_hold 'kinds')" \
	$(($(stacks_hold 'kinds' allocated) - 512000))

tap_done
