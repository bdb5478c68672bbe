/* SPDX-License-Identifier: MIT */
/* Memory straight from the kernel: the host's malloc may be what we count. */
#ifndef HTALLY_LIB_VM_H
#define HTALLY_LIB_VM_H

#include "lib/compiler.h"

/* Zeroed, and resident only where touched. NULL on failure. */
void *htally_vm_map(size_t size);
void htally_vm_unmap(void *base, size_t size);
size_t htally_vm_page(void);

/* Zeroes it, and gives pages back. If it starts a page, its last goes whole. */
void htally_vm_clear(void *base, size_t size);

/*
 * An instance has a dozen small tables, and to map, touch and unmap each would
 * be much of what a short process pays. So they share one mapping.
 */
struct htally_vm_pool {
	char *base;
	size_t size;
	size_t used;
};

/* Until it is closed, @pool serves this thread; unless another is open. */
void htally_vm_pool_open(struct htally_vm_pool *pool, size_t size);
void htally_vm_pool_close(struct htally_vm_pool *pool);
/*
 * As htally_vm_map(), but from the open pool if it fits. It then goes with the
 * pool's own mapping, and htally_vm_unmap() passes over it.
 */
void *htally_vm_table(size_t size);

#endif
