// SPDX-License-Identifier: MIT
#include "lib/region.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "lib/vm.h"

/* Lies where the header will. */
struct htally_region_copy {
	struct htally_region_copy *next;
	uintptr_t thread;
};

/* Each page that is touched costs a fault and a block, so these share pages. */
static bool is_small(size_t size)
{
	return size <= htally_vm_page() / 2;
}

__cold void htally_region_plan(struct htally_region *region,
			       enum htally_section id, size_t size,
			       enum htally_in_child in_child)
{
	const size_t page = htally_vm_page();
	size_t offset;

	if (!region->size) {
		region->size = page;
		region->shelf = sizeof(struct htally_region_header);
	}
	offset = htally_align(region->shelf, HTALLY_LINE);
	/* The first follows the header, whatever its size: nothing clears it. */
	if (region->shelf == sizeof(struct htally_region_header) &&
	    in_child == HTALLY_CHILD_COPY && region->size == page) {
		region->size = htally_align(offset + size, page);
	} else if (!is_small(size) ||
		   offset + size > htally_align(region->shelf, page)) {
		offset = region->size;
		region->size += htally_align(size, page);
	}
	if (is_small(size) || offset < page)
		region->shelf = offset + size;
	region->sections[id] = (struct htally_extent){ offset, size };
	region->in_child[id] = (uint8_t)in_child;
}

__cold void htally_region_write_header(const struct htally_region *region)
{
	struct htally_region_header *header = (void *)region->base;

	memcpy(header->magic, HTALLY_REGION_MAGIC, sizeof(header->magic));
	header->version = HTALLY_REGION_VERSION;
	header->byte_order = HTALLY_REGION_BYTE_ORDER;
	header->size = region->size;
	memcpy(header->sections, region->sections, sizeof(header->sections));
}

__cold int htally_region_map(struct htally_region *region, int fd)
{
	void *base;

	region->gate = htally_vm_map(region->gate_size);
	if (!region->gate)
		return -ENOMEM;
	region->shared = fd >= 0;
	if (region->shared) {
		/* Before Linux 4.14 this fails, and the handlers must do. */
		madvise(region->gate, region->gate_size, MADV_WIPEONFORK);
		base = mmap(NULL, region->size, PROT_READ | PROT_WRITE,
			    MAP_SHARED, fd, 0);
	} else {
		base = htally_vm_map(region->size);
	}
	if (!base || base == MAP_FAILED)
		return -errno;
	/* The tables are sparse: these would only fill pages with zeros. */
	if (region->shared) {
		madvise(base, region->size, MADV_RANDOM);
		madvise(base, region->size, MADV_NOHUGEPAGE);
	}
	region->base = base;
	region->gate->open = true;
	return 0;
}

static __cold void drop_copies(struct htally_region *region)
{
	while (region->copies) {
		struct htally_region_copy *copy = region->copies;

		region->copies = copy->next;
		htally_vm_unmap(copy, region->size);
	}
}

__cold void htally_region_unmap(struct htally_region *region)
{
	drop_copies(region);
	htally_vm_unmap(region->base, region->size);
	htally_vm_unmap(region->gate, region->gate_size);
}

/*
 * Backwards, since what is written later lies higher: so a free is read before
 * the allocation that it undoes. Zeros are skipped to keep the copy sparse.
 * It races by design with the filling of a spare slot, which no child reads.
 */
static void __no_tsan copy_words(uint64_t *to, const uint64_t *from,
				 size_t count)
{
	while (count--) {
		const uint64_t word = *(const volatile uint64_t *)&from[count];

		/*
		 * [count-sum] Pairs with the release in a count. Without it the
		 * child could have a free and not its allocation.
		 * arm64: DMB ISHLD.
		 */
		fence_acquire();
		if (word)
			to[count] = word;
	}
}

static void copy_section(struct htally_region_copy *copy,
			 const struct htally_region *region, uint32_t id,
			 uint64_t limit)
{
	const struct htally_extent *at = &region->sections[id];
	const void *from = htally_region_section(region, id);
	const uint64_t size = htally_room_clamp(&region->rooms[id], from,
						MIN_OF(limit, at->size));

	copy_words((void *)((char *)copy + at->offset), from, (size + 7) / 8);
}

/* By the child's handler the parent has moved on, so the copy is made now. */
void htally_region_fork_prepare(struct htally_region *region, bool held)
{
	struct htally_region_copy *copy;

	if (!region->shared)
		return;
	copy = htally_vm_map(region->size);
	if (!copy)
		return;
	/* Backwards here too, as stats/peaks.h needs. */
	for (uint32_t id = HTALLY_SECTIONS; id--;) {
		if (region->used[id])
			continue;
		if (region->in_child[id] == HTALLY_CHILD_COPY ||
		    (region->in_child[id] == HTALLY_CHILD_COPY_IF_HELD && held))
			copy_section(copy, region, id, UINT64_MAX);
	}
	copy->thread = htally_thread_id();
	copy->next = region->copies;
	/*
	 * [copies] Another thread may fork now, and its child walks this list
	 * without the lock. It must not find the copy before its next pointer.
	 * arm64: STLR.
	 */
	store_release(&region->copies, copy);
}

void htally_region_copy_part(const struct htally_region *region,
			     enum htally_section id, size_t offset, size_t size)
{
	const size_t at = region->sections[id].offset + offset;
	struct htally_region_copy *copy = region->copies;

	if (copy && copy->thread == htally_thread_id())
		copy_words((void *)((char *)copy + at),
			   (const void *)(region->base + at), size / 8);
}

static struct htally_region_copy *take_own_copy(struct htally_region *region)
{
	struct htally_region_copy **link = &region->copies;
	struct htally_region_copy *copy;

	while (*link && (*link)->thread != htally_thread_id())
		link = &(*link)->next;
	copy = *link;
	if (copy)
		*link = copy->next;
	return copy;
}

__cold void htally_region_fork_parent(struct htally_region *region)
{
	htally_vm_unmap(take_own_copy(region), region->size);
}

/* The copy takes the file's address, so every pointer stays good. */
static __cold bool leave_file(struct htally_region *region)
{
	struct htally_region_copy *copy = take_own_copy(region);

	drop_copies(region);
	htally_vm_clear(region->gate, region->gate_size);
	if (!copy)
		return false;
	/*
	 * An arena may have grown since the copy, and the child's private memory
	 * refers to all of it. The parent never changes what it has finished.
	 */
	for (uint32_t id = 0; id < HTALLY_SECTIONS; id++)
		if (region->used[id])
			copy_section(copy, region, id, *region->used[id]);
	if (mremap(copy, region->size, region->size,
		   MREMAP_MAYMOVE | MREMAP_FIXED, region->base) == MAP_FAILED) {
		htally_vm_unmap(copy, region->size);
		return false;
	}
	madvise(region->gate, region->gate_size, MADV_KEEPONFORK);
	region->shared = false;
	region->gate->open = true;
	htally_region_write_header(region);
	return true;
}

bool htally_region_fork_child(struct htally_region *region)
{
	if (region->shared)
		return leave_file(region);
	for (uint32_t id = 0; id < HTALLY_SECTIONS; id++) {
		void *section = htally_region_section(region, id);
		const size_t size = region->sections[id].size;

		if (region->in_child[id] != HTALLY_CHILD_ZEROED)
			continue;
		if (is_small(size))
			memset(section, 0, size);
		else
			htally_vm_clear(section, size);
	}
	return true;
}
