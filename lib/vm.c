// SPDX-License-Identifier: MIT
#include "lib/vm.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/process.h"

static uintptr_t pool_thread; /* it owns what follows; 0 if there is none */
static struct htally_vm_pool *open_pool;

void *htally_vm_map(size_t size)
{
	/*
	 * Since Linux 6.7 MAP_STACK implies the advice below, so the mapping
	 * joins its neighbour at once, which halves the cost.
	 */
	void *base = mmap(
		NULL, size, PROT_READ | PROT_WRITE,
		MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);

	if (base == MAP_FAILED)
		return NULL;
	/* Our tables are sparse: one touch must not cost 2 MiB. */
	madvise(base, size, MADV_NOHUGEPAGE);
	return base;
}

void htally_vm_unmap(void *base, size_t size)
{
	/* Nothing from a pool starts a page. */
	if (base && !((uintptr_t)base % htally_vm_page()))
		munmap(base, size);
}

size_t htally_vm_page(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

void htally_vm_clear(void *base, size_t size)
{
	const size_t page = htally_vm_page();
	const size_t head = MIN_OF(-(uintptr_t)base % page, size);
	const size_t whole = head ? (size - head) & -page : size;
	char *pages = (char *)base + head;

	memset(base, 0, head);
	/* It fails on locked memory. */
	if (whole && madvise(pages, whole, MADV_DONTNEED))
		memset(pages, 0, whole);
	memset(pages + whole, 0, size - head - whole);
}

void htally_vm_pool_open(struct htally_vm_pool *pool, size_t size)
{
	uintptr_t none = 0;

	/*
	 * [pool] Pairs with the release below, or its NULL could follow our
	 * store. arm64: CASAL.
	 */
	if (!cas_seq(&pool_thread, &none, htally_thread_id()))
		return;
	pool->base = htally_vm_map(size);
	pool->size = pool->base ? size : 0;
	open_pool = pool;
}

static struct htally_vm_pool *own_pool(void)
{
	return load_relaxed(&pool_thread) == htally_thread_id() ? open_pool :
								  NULL;
}

void htally_vm_pool_close(struct htally_vm_pool *pool)
{
	if (own_pool() != pool)
		return;
	open_pool = NULL;
	/* [pool] Pairs with the CAS above. arm64: STLR. */
	store_release(&pool_thread, 0);
}

void *htally_vm_table(size_t size)
{
	struct htally_vm_pool *pool = own_pool();
	size_t at = pool ? htally_align(pool->used, HTALLY_LINE) : 0;

	if (!(at % htally_vm_page()))
		at += HTALLY_LINE;
	if (!pool || at + size > pool->size)
		return htally_vm_map(size);
	pool->used = at + size;
	return pool->base + at;
}
