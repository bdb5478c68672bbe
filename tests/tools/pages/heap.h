/* SPDX-License-Identifier: MIT */
/* Seeded heaps like Julia's, written as a page profile in several styles. */
#ifndef TESTS_TOOLS_PAGES_HEAP_H
#define TESTS_TOOLS_PAGES_HEAP_H

#include <stdbool.h>
#include <stdio.h>

#include "tests/lib/rng.h"

#define HEAP_PAGE_SIZE 16384
#define HEAP_SLOTS_MAX (HEAP_PAGE_SIZE / 16)
#define HEAP_DEAD (-1)

enum heap_style {
	HEAP_JULIA,	   /* names raw */
	HEAP_JULIA_LINES,  /* also CRLF between pages, and trailing commas */
	HEAP_JULIA_SPACED, /* from here on, valid JSON */
	HEAP_COMPACT,
	HEAP_REORDERED, /* with spaces, and keys that mean nothing */
	HEAP_PRETTY,
	HEAP_STYLES
};

struct heap_page {
	uint64_t address;
	unsigned int object_size;
	unsigned int slots;	   /* 0 for ["empty"] */
	int types[HEAP_SLOTS_MAX]; /* or HEAP_DEAD */
};

/* Types are numbered from 0. The name lasts until the next call. */
typedef const char *heap_name_fn(int type);

/* Each page gets an address of its own. */
void heap_fill(struct heap_page *page, struct rng *rng, int types);
void heap_write(FILE *out, const struct heap_page *page, heap_name_fn *name,
		enum heap_style style);

#endif
