// SPDX-License-Identifier: MIT
#include "lib/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/vm.h"

#define PAGEMAP_PRESENT_BIT 63

long htally_proc_open(pid_t pid, const char *leaf)
{
	char path[48];

	/* The process's own folder shows no memory once its first thread has gone. */
	if (pid)
		snprintf(path, sizeof(path), "/proc/%d/%s", pid, leaf);
	else
		stpcpy(stpcpy(path, "/proc/thread-self/"), leaf);
	return syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

void htally_proc_close(long fd)
{
	if (fd >= 0)
		syscall(SYS_close, fd);
}

/* The file has no bound, since it lists groups; and a kernel may lack the line. */
bool htally_proc_is_filtered(void)
{
	static const char key[] = "\nSeccomp:\t";
	const long fd = htally_proc_open(0, "status");
	size_t matched = 0;
	char text[256];
	long len = -1;

	while (fd >= 0 &&
	       (len = syscall(SYS_read, fd, text, sizeof(text))) > 0) {
		for (long i = 0; i < len; i++) {
			if (!key[matched]) {
				htally_proc_close(fd);
				return text[i] != '0';
			}
			matched = text[i] == key[matched] ? matched + 1 :
							    text[i] == *key;
		}
	}
	htally_proc_close(fd);
	return len < 0;
}

struct htally_residence htally_residence_open(pid_t pid)
{
	const long pagemap = htally_proc_open(pid, "pagemap");

	return (struct htally_residence){
		.pagemap = pagemap,
		.by_mincore = pagemap < 0 && !pid && !htally_proc_is_filtered(),
		.page = (uint32_t)htally_vm_page(),
	};
}

static int by_mincore(uint64_t address, uint64_t page, uint32_t pages,
		      uint64_t *resident)
{
	unsigned char each[HTALLY_RESIDENT_PAGES] = { 0 };
	const long failed = syscall(SYS_mincore, address, pages * page, each);

	/* That is its word for a range that is not all mapped. */
	if (failed && errno != ENOMEM)
		return -errno;
	for (uint32_t i = 0; i < pages; i++)
		if (!failed ||
		    !syscall(SYS_mincore, address + i * page, page, &each[i]))
			*resident |= (uint64_t)(each[i] & 1) << i;
	return 0;
}

int htally_resident_pages(const struct htally_residence *from, uint64_t address,
			  uint32_t pages, uint64_t *resident)
{
	uint64_t entries[HTALLY_RESIDENT_PAGES] = { 0 };
	const size_t size = pages * sizeof(*entries);
	long got;

	*resident = 0;
	if (from->by_mincore)
		return by_mincore(address, from->page, pages, resident);
	if (from->pagemap < 0)
		return -EACCES;
	got = syscall(SYS_pread64, from->pagemap, entries, size,
		      address / from->page * sizeof(*entries));
	/* A process that has ended reads as empty. */
	if (got != (long)size)
		return got < 0 ? -errno : -ESRCH;
	for (uint32_t i = 0; i < pages; i++)
		*resident |= entries[i] >> PAGEMAP_PRESENT_BIT << i;
	return 0;
}
