// SPDX-License-Identifier: MIT
/*
 * confine HOW ACTION allow|deny NUMBER,... [COMMAND...]
 *
 * Installs a seccomp filter by prctl, syscall or handle (libc's, by dlsym), or
 * strict mode. ACTION is kill, trap or errno; or argument, which kills unless
 * the first argument is 1. Then it runs COMMAND, or else works for a while.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNABLE 77
#define BLOCKS 200
#define BLOCK_BYTES 100000

static struct sock_filter steps[1024];
static struct sock_fprog program = { .filter = steps };
static void *volatile kept;

static void add(struct sock_filter step)
{
	steps[program.len++] = step;
}

static void give(unsigned int result)
{
	add((struct sock_filter)BPF_STMT(BPF_RET, result));
}

static void load(unsigned int offset)
{
	add((struct sock_filter)BPF_STMT(BPF_LD | BPF_ABS, offset));
}

static void unless(unsigned int value, unsigned char skip)
{
	add((struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, value, 0, skip));
}

static void refuse(const char *action)
{
	if (!strcmp(action, "argument")) {
		load(offsetof(struct seccomp_data, args));
		unless(1, 1);
		give(SECCOMP_RET_ALLOW);
	}
	give(!strcmp(action, "errno") ? SECCOMP_RET_ERRNO | EPERM :
	     !strcmp(action, "trap")  ? SECCOMP_RET_TRAP :
					SECCOMP_RET_KILL_PROCESS);
}

static void build(const char *action, int allow, char *list)
{
	load(offsetof(struct seccomp_data, nr));
	for (; *list; list += *list == ',') {
		const unsigned short test = program.len;

		unless((unsigned int)strtol(list, &list, 10), 0);
		allow ? give(SECCOMP_RET_ALLOW) : refuse(action);
		steps[test].jf = (unsigned char)(program.len - test - 1);
	}
	allow ? refuse(action) : give(SECCOMP_RET_ALLOW);
}

static long install(const char *how)
{
	__typeof__(prctl) *call = prctl;

	if (!strcmp(how, "handle"))
		call = dlsym(dlopen("libc.so.6", RTLD_NOW), "prctl");
	if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L))
		return -1;
	if (!strcmp(how, "strict"))
		return call(PR_SET_SECCOMP, (long)SECCOMP_MODE_STRICT);
	if (strcmp(how, "syscall") != 0)
		return call(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER,
			    &program);
	/* As libseccomp does, to learn what the kernel has. */
	syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1L, NULL);
	syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0L, NULL);
	syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0L,
		&(struct sock_fprog){ .len = 1 });
	syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0L,
		&(struct sock_fprog){ .filter = steps });
	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0L, &program);
}

static __attribute__((noinline)) void confined_work(void)
{
	for (int i = 0; i < BLOCKS; i++) {
		kept = malloc(BLOCK_BYTES);
		for (int j = 0; j < 2000; j++)
			free(malloc(100));
	}
}

int main(int argc, char **argv)
{
	int status = 0;

	/* A heap that needs no system call. */
	/* NOLINTBEGIN(concurrency-mt-unsafe) */
	mallopt(M_MMAP_MAX, 0);
	mallopt(M_TRIM_THRESHOLD, 1 << 30);
	/* NOLINTEND(concurrency-mt-unsafe) */
	free(malloc((size_t)2 * BLOCKS * BLOCK_BYTES));
	build(argv[2], !strcmp(argv[3], "allow"), argv[4]);
	if (install(argv[1]))
		return UNABLE;
	if (argc > 5 && !strcmp(argv[5], "fork") && fork())
		return wait(&status) < 0 || status;
	if (argc > 5 && strcmp(argv[5], "fork") != 0)
		return execv(argv[5], argv + 5);
	confined_work();
	if (write(STDOUT_FILENO, "done\n", 5) < 0)
		return 1;
	return strcmp(argv[1], "strict") ? 0 : (int)syscall(SYS_exit, 0);
}
