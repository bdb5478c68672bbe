#!/bin/bash
# SPDX-License-Identifier: MIT
# In libgc 8.3, some calls no longer pass through its other public functions.
# shellcheck source=tests/hosts/boehm/boehm.bash
. "${top_srcdir:?}/tests/hosts/boehm/boehm.bash"

# It stands in for 8.3: it reaches the allocator by its address, past our hook.
compile libnewer.so '#include <stddef.h>
#include <gc/gc.h>
#include <gc/gc_mark.h>
static void *unseen(size_t size, int kind) {
	return ((void *(*)(size_t, int))((char *)GC_base + OFFSET))(size, kind);
}
unsigned GC_get_version(void) { return 0x80300; }
void *GC_malloc_ignore_off_page(size_t size) { return unseen(size, 1); }
void *GC_malloc_atomic_ignore_off_page(size_t size) { return unseen(size, 0); }
void *GC_memalign(size_t align, size_t size) {
	return align > 16 ? unseen(size, 1) : GC_malloc(size);
}' -shared -fPIC -lgc -DOFFSET="$(
	nm -D "$(pkg-config --variable=libdir bdw-gc)/libgc.so" |
		awk '$3 == "GC_generic_malloc" { to = $1 } $3 == "GC_base" { from = $1 }
			END { print "0x" to "L-0x" from "L" }')"

source='#include <gc/gc.h>
#include <gc/gc_gcj.h>
#include <stdio.h>
int main(int argc, char **argv) {
	static void *type[2];
	void *object;
	GC_INIT();
	GC_init_gcj_malloc(0, NULL);
	for (int i = 0; i < 20000; i++) {
		const size_t size = i % 50 ? 100 : 9000;
		switch (*argv[1]) {
		case 48: object = GC_malloc_ignore_off_page(size); break;
		case 49: object = GC_malloc_atomic_ignore_off_page(size); break;
		case 50: object = GC_memalign(64, size); break;
		case 51: object = GC_memalign(16, size); break;
		case 52: GC_posix_memalign(&object, 64, size); break;
		case 53: object = GC_gcj_malloc(size + i % 600, type); break;
		case 54: object = GC_gcj_malloc_ignore_off_page(size, type); break;
		}
	}
	printf("total %zu\n", GC_get_total_bytes());
}'
compile installed "$source" -lgc
compile newer "$source" -L. -lnewer -lgc "-Wl,-rpath,$tmp"

calls=(ignore_off_page atomic_ignore_off_page memalign "memalign to a granule" posix_memalign
	gcj_malloc gcj_malloc_ignore_off_page)
for program in installed newer; do
	for i in "${!calls[@]}"; do
		boehm census=off,budget=off,sample-bytes=8K "./$program" "$i"
		near "$program: ${calls[i]} counts once" "$(total 6)" "$(said total)" 2
		is "$program: and main holds it" "$(
			"$heaptally" export --format=folded --trim --raw --profile=allocated r.htr 2>/dev/null |
				sed 's/ [0-9]*$//; s/.*;//' | sort -u)" main
	done
done
tap_done
