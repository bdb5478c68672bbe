// SPDX-License-Identifier: MIT
#include "lib/vm.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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
	if (base)
		munmap(base, size);
}

size_t htally_vm_page(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

void htally_vm_clear(void *base, size_t size)
{
	/* It fails on locked memory. */
	if (size && madvise(base, size, MADV_DONTNEED))
		memset(base, 0, size);
}
