// SPDX-License-Identifier: MIT
/*
 * For musl. Where libgcc was built for glibc, its unwinder, which is the tests'
 * oracle, links only with this. The library never calls it.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <stdlib.h>

#ifndef __GLIBC__
#include <link.h>

#define EH_FRAME_WORD 4 /* of glibc's struct dl_find_object */

struct query {
	unsigned long pc;
	unsigned long index;
};

static int look(struct dl_phdr_info *info, size_t size, void *arg)
{
	struct query *query = arg;
	int inside = 0;

	(void)size;
	for (int i = 0; i < info->dlpi_phnum; i++) {
		const Elf64_Phdr *h = &info->dlpi_phdr[i];
		const unsigned long low = info->dlpi_addr + h->p_vaddr;

		inside |= h->p_type == PT_LOAD && query->pc - low < h->p_memsz;
		if (h->p_type == PT_GNU_EH_FRAME)
			query->index = low;
	}
	return inside;
}

int _dl_find_object(unsigned long pc, unsigned long *found);
int _dl_find_object(unsigned long pc, unsigned long *found)
{
	struct query query = { pc, 0 };
	const int inside = dl_iterate_phdr(look, &query);

	found[EH_FRAME_WORD] = query.index;
	return inside ? 0 : -1;
}
#endif
