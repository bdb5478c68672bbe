// SPDX-License-Identifier: MIT
/*
 * Allocators as servers have them, under their real names. Each function whose
 * name starts with "holds_" keeps a size that no other does.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))
/* The stores keep the compiler from making a tail call, or folding two. */
#define FUNCTION(name, call)                                                   \
	void *name(size_t size);                                               \
	APART void *name(size_t size)                                          \
	{                                                                      \
		line = __LINE__;                                               \
		return sink = (call);                                          \
	}

static void *volatile sink;
static volatile int line;
static char text[30000];

/* These two have no names once the program is stripped. */
static APART void *new_block(size_t size)
{
	return sink = calloc(1, size);
}

static APART void *from_context(size_t size)
{
	return sink = new_block(size);
}

static inline __attribute__((always_inline)) void *xcalloc(size_t size)
{
	return calloc(size, 1);
}

static APART void *formatted(size_t size)
{
	char *copy;

	return asprintf(&copy, "%*s", (int)size - 1, "") < 0 ? NULL : copy;
}

static void holds_in_handler(int signal)
{
	(void)signal;
	/* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): raised here. */
	sink = malloc(9000);
}

FUNCTION(palloc, from_context(size))
FUNCTION(ngx_alloc, malloc(size))

static APART void *ngx_palloc_block(size_t size)
{
	return sink = ngx_alloc(size + 1);
}

/* This one is a tail call, and so is on no stack. */
void *ngx_pnalloc(size_t size);
APART void *ngx_pnalloc(size_t size)
{
	return ngx_palloc_block(size - 1);
}

FUNCTION(grow_pool, ngx_alloc(size))
FUNCTION(ngx_create_temp_buf, grow_pool(size))
FUNCTION(zmalloc, malloc(size))
FUNCTION(Perl_safesysmalloc, malloc(size))
FUNCTION(_PyObject_Malloc, new_block(size))
FUNCTION(g_malloc, (raise(SIGUSR1), malloc(size)))
FUNCTION(shop_take, from_context(size))

FUNCTION(holds_rows, palloc(size))
FUNCTION(holds_buffer, ngx_create_temp_buf(size))
FUNCTION(holds_header, ngx_pnalloc(size))
FUNCTION(holds_key, zmalloc(size))
FUNCTION(holds_scalar, Perl_safesysmalloc(size))
FUNCTION(holds_object, _PyObject_Malloc(size))
FUNCTION(holds_widget, g_malloc(size))
FUNCTION(holds_inlined, xcalloc(size))
FUNCTION(holds_copy, strdup(memset(text, 'x', size - 1)))
FUNCTION(holds_stock, shop_take(size))

int main(void)
{
	signal(SIGUSR1, holds_in_handler);
	holds_rows(100000);
	holds_buffer(90000);
	holds_header(85000);
	holds_key(80000);
	holds_scalar(70000);
	holds_object(60000);
	holds_widget(50000);
	holds_inlined(40000);
	holds_copy(30000);
	sink = formatted(20000);
	holds_stock(2000000);
	return 0;
}
