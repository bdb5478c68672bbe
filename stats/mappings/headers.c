// SPDX-License-Identifier: MIT
#include "stats/mappings/headers.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* glibc's HEAP_MAX_SIZE, to which an arena's heaps are aligned. */
#define HEAP_MAX (UINT64_C(64) << 20)
#define CHUNK_IS_MAPPED 2
#define CHUNK_MAX (UINT64_C(1) << 44)

static struct iovec place_at(uint64_t address, size_t size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (struct iovec){ (void *)(uintptr_t)address, size };
}

void htally_peeker_open(struct htally_peeker *peeker, pid_t pid)
{
	peeker->pid = pid ?: (pid_t)syscall(SYS_gettid);
	peeker->residence = htally_residence_open(pid);
	peeker->page = peeker->residence.page;
	peeker->by_file = htally_proc_is_filtered();
	peeker->memory = peeker->by_file ? htally_proc_open(pid, "mem") : -1;
}

static long gather_by_file(const struct htally_peeker *peeker, size_t count,
			   char *to)
{
	long done = 0;

	for (size_t i = 0; i < count; i++) {
		const struct iovec *place = &peeker->places[i];
		const long len = syscall(SYS_pread64, peeker->memory, to + done,
					 place->iov_len, place->iov_base);

		if (len != (long)place->iov_len)
			return len < 0 && !done ? -1 : done;
		done += len;
	}
	return done;
}

/* Reads the first @count places, end to end. Returns the bytes that it got. */
static size_t gather(struct htally_peeker *peeker, size_t count, void *to,
		     size_t size)
{
	const struct iovec ours = { to, size };
	long len;

	if (peeker->refused)
		return 0;
	len = peeker->by_file ? gather_by_file(peeker, count, to) :
				syscall(SYS_process_vm_readv, (long)peeker->pid,
					&ours, 1L, peeker->places, count, 0L);
	/* Each has its own word for memory that is not there. */
	if (len < 0 && errno != (peeker->by_file ? EIO : EFAULT))
		peeker->refused = true;
	return len < 0 ? 0 : (size_t)len;
}

static bool peek(struct htally_peeker *peeker, uint64_t address, void *to,
		 size_t size)
{
	peeker->places[0] = place_at(address, size);
	return gather(peeker, 1, to, size) == size;
}

/* 1 if it is, 0 if not; or -errno. */
static int is_resident(const struct htally_peeker *peeker, uint64_t address)
{
	uint64_t resident;

	return htally_resident_pages(&peeker->residence, address & -peeker->page, 1, &resident) ?:
		       (int)resident;
}

bool htally_peek_is_harmless(const struct htally_peeker *peeker,
			     uint64_t address)
{
	return is_resident(peeker, address) > 0;
}

bool htally_peek_witness(struct htally_peeker *peeker, uint64_t address)
{
	const int resident = is_resident(peeker, address);
	uint64_t word = 0;

	if (resident <= 0)
		return resident < 0;
	return peek(peeker, address, &word, sizeof(word)) ? word == address :
							    peeker->refused;
}

uint64_t htally_peek_image_end(struct htally_peeker *peeker, uint64_t base)
{
	uint64_t low = UINT64_MAX, high = 0;
	Elf64_Ehdr header = { 0 };

	if (!peek(peeker, base, &header, sizeof(header)) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_phnum > ARRAY_SIZE(peeker->segments) ||
	    !peek(peeker, base + header.e_phoff, peeker->segments,
		  header.e_phnum * sizeof(*peeker->segments)))
		return 0;
	for (size_t i = 0; i < header.e_phnum; i++) {
		const Elf64_Phdr *segment = &peeker->segments[i];

		if (segment->p_type != PT_LOAD)
			continue;
		low = MIN_OF(low, segment->p_vaddr & -peeker->page);
		high = MAX_OF(high, segment->p_vaddr + segment->p_memsz);
	}
	return high ? htally_align(base + high - low, peeker->page) : 0;
}

/* A heap_info: its arena, which follows a first heap's; a link; and two sizes. */
static uint64_t heap_size(const uint64_t head[4], uint64_t at, uint64_t page)
{
	const uint64_t arena_offset = head[0] % HEAP_MAX;

	if (at % HEAP_MAX || !arena_offset || arena_offset >= page ||
	    head[1] % HEAP_MAX || !head[2] || head[2] > head[3] ||
	    head[3] > HEAP_MAX || head[3] % page)
		return 0;
	return head[3];
}

/* Nothing comes before it, and its size has one flag. */
static uint64_t chunk_size(const uint64_t head[4], uint64_t page)
{
	if (head[0] || head[1] % page != CHUNK_IS_MAPPED || head[1] > CHUNK_MAX)
		return 0;
	return head[1] - CHUNK_IS_MAPPED;
}

uint64_t htally_peek_glibc(struct htally_peeker *peeker, uint64_t *at,
			   uint64_t count)
{
	const size_t each = sizeof(*peeker->heads);
	const uint64_t page = peeker->page, first = *at;
	size_t got;

	for (size_t i = 0; i < count; i++)
		peeker->places[i] = place_at(first + i * page, each);
	got = gather(peeker, count, peeker->heads, count * each) / each;
	for (size_t i = 0; i < got; i++, *at += page) {
		const uint64_t size =
			heap_size(peeker->heads[i], *at, page) ?:
				chunk_size(peeker->heads[i], page);

		if (size)
			return size;
	}
	*at = first + count * page;
	return 0;
}
