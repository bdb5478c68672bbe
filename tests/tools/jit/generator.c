// SPDX-License-Identifier: MIT
/*
 * A JIT for x86-64, whose map the tests write. It has three functions, 64 bytes
 * apart: the first calls the second, which holds 4 MiB, and the third, which holds
 * 2 MiB. It prints its id, their address and the time. Then it exits, or with "die"
 * is killed, or with "wait" waits for the end of its input.
 */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096
#define APART ((size_t)64)

typedef void *outer_fn(size_t size, void *(*allocate)(size_t), void *inner);

/* push %rbp; mov %rsp, %rbp; call *%rdx or *%rsi; pop %rbp; ret */
static const uint8_t outer[] = {
	0x55, 0x48, 0x89, 0xe5, 0xff, 0xd2, 0x5d, 0xc3
};
static const uint8_t inner[] = {
	0x55, 0x48, 0x89, 0xe5, 0xff, 0xd6, 0x5d, 0xc3
};

static void *volatile held[2];

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	uint8_t *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct timespec now;

	if (code == MAP_FAILED)
		return 1;
	memcpy(code, outer, sizeof(outer));
	memcpy(code + APART, inner, sizeof(inner));
	memcpy(code + 2 * APART, inner, sizeof(inner));
	if (mprotect(code, PAGE, PROT_READ | PROT_EXEC))
		return 1;
	held[0] = ((outer_fn *)code)(4 << 20, malloc, code + APART);
	held[1] = ((outer_fn *)code)(2 << 20, malloc, code + 2 * APART);
	clock_gettime(CLOCK_REALTIME, &now);
	printf("%d %p %lld.%09ld\n", getpid(), (void *)code,
	       (long long)now.tv_sec, now.tv_nsec);
	fflush(stdout);
	if (!strcmp(mode, "die"))
		raise(SIGKILL);
	while (!strcmp(mode, "wait") && getchar() != EOF)
		;
	return 0;
}
