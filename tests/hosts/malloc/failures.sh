#!/bin/bash
# SPDX-License-Identifier: MIT
# Each way to fail is reported once, and errno stays the allocator's.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

# Seven failures on each of two threads.
compile refused '#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#define REFUSED(call) (errno = 0, !(call) && errno == ENOMEM)
static volatile size_t huge = (size_t)1 << 60;
static void *ask(void *wrong) {
	void *small = malloc(10), *sampled = malloc(1 << 24), *out;
	*(int *)wrong |= !(REFUSED(malloc(huge)) && REFUSED(calloc(huge, 1)) &&
		REFUSED(realloc(small, huge)) && REFUSED(realloc(sampled, huge)) &&
		REFUSED(memalign(64, huge)) && REFUSED(aligned_alloc(64, huge)) &&
		posix_memalign(&out, 64, huge) == ENOMEM);
	errno = EDOM;
	free(sampled);
	*(int *)wrong |= errno != EDOM;
	return realloc(small, 0);
}
int main(void) {
	pthread_t thread;
	int wrong = 0;
	ask(&wrong);
	pthread_create(&thread, NULL, ask, &wrong);
	pthread_join(thread, NULL);
	return wrong;
}' -fno-builtin -pthread

# word OFFSET: a u64 of the recording. See docs/recording-format.md.
word() {
	od -An -tu8 -j"$1" -N8 r.htr | tr -d ' '
}

for options in exact=1 exact=0 sample-bytes=all; do
	record -q -O "$options" -- ./refused
	failures=$(word $((24 + 16 * 18)))
	is "with $options, errno is right" "$status" 0
	is "and each failure counts once, with its size" \
		"$(word "$failures") $(word $((failures + 24)))" "14 $((1 << 60))"
done
tap_done
