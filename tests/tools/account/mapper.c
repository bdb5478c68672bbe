// SPDX-License-Identifier: MIT
/*
 * mapper SCENE: maps memory, prints its id and what it has done, and waits for
 * the end of its input. It exits with 3 if a call doesn't behave as it should.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/lib/rng.h"

#define MIB ((size_t)1 << 20)
#define RW (PROT_READ | PROT_WRITE)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)
/* An emulated handler takes longer than the short period, and nothing else would run. */
#ifdef SLOW_MACHINE
#define ALARM_US 10000
#else
#define ALARM_US 300
#endif
#define WORKERS 4
#define PIECES 200
#define NAMED __attribute__((noinline, used))

#define expect(condition)                                                      \
	((condition) ? (void)0 :                                               \
		       (fprintf(stderr, "line %d\n", __LINE__), _exit(3)))

static size_t page;
static void *volatile kept;

/* Each has code of its own, so that no compiler folds two into one. */
#define MAKER(name, number)                                                    \
	static NAMED char *name(void *at, size_t size, int flags, int fd)      \
	{                                                                      \
		char *start;                                                   \
                                                                               \
		errno = number;                                                \
		start = mmap(at, size, RW, flags, fd, 0);                      \
		expect(start != MAP_FAILED && errno == (number));              \
		return start;                                                  \
	}

MAKER(plain, 1)
MAKER(fixed, 2)
MAKER(other, 3)

static NAMED char *moved(char *old, size_t old_size, size_t size)
{
	char *start = mremap(old, old_size, size, MREMAP_MAYMOVE);

	expect(start != MAP_FAILED);
	return start;
}

/* A run of pages that came from one call, and are all touched or all not. */
struct piece {
	char *start;
	size_t size;
	enum {
		PLAIN,
		FIXED,
		MOVED,
		MAKERS
	} maker;
	bool touched;
};

struct worker {
	struct rng rng;
	struct piece pieces[PIECES];
	size_t count;
};

static void add(struct worker *worker, struct piece piece)
{
	if (piece.size)
		worker->pieces[worker->count++] = piece;
}

static void add_new(struct worker *worker, struct piece piece)
{
	piece.touched = piece.touched || rng_below(&worker->rng, 2);
	/* A huge page would make untouched neighbours resident. */
	madvise(piece.start, piece.size, MADV_NOHUGEPAGE);
	if (piece.touched)
		memset(piece.start, 1, piece.size);
	add(worker, piece);
}

/* Takes a random part out of a random piece. */
static struct piece take_part(struct worker *worker, bool whole)
{
	struct rng *rng = &worker->rng;
	struct piece *place = &worker->pieces[rng_below(rng, worker->count)];
	struct piece head = *place, part = head, tail = head;

	*place = worker->pieces[--worker->count];
	if (whole)
		return part;
	head.size = rng_below(rng, part.size / page) * page;
	part.start += head.size;
	part.size = (1 + rng_below(rng, (tail.size - head.size) / page)) * page;
	tail.start = part.start + part.size;
	tail.size -= head.size + part.size;
	add(worker, head);
	add(worker, tail);
	return part;
}

static void step(struct worker *worker)
{
	const bool full = worker->count > PIECES - 3;
	const uint64_t what = full	    ? 3 :
			      worker->count ? rng_below(&worker->rng, 6) :
					      0;
	const size_t size = (1 + rng_below(&worker->rng, 12)) * page;
	struct piece part = { .size = size };

	if (what >= 2)
		part = take_part(worker, what == 3);
	if (what < 2) {
		part.start = plain(NULL, size - 7, ANONYMOUS, -1);
	} else if (what < 4) {
		expect(!munmap(part.start, part.size - 1));
		return;
	} else if (what == 4) {
		fixed(part.start, part.size, ANONYMOUS | MAP_FIXED, -1);
		part = (struct piece){ part.start, part.size, FIXED, false };
	} else {
		part = (struct piece){ moved(part.start, part.size, size), size,
				       MOVED, part.touched };
	}
	add_new(worker, part);
}

static void *work(void *worker)
{
	for (int i = 0; i < 4000; i++)
		step(worker);
	return NULL;
}

static void on_alarm(int number)
{
	const int saved = errno;
	char *start = other(NULL, 3 * page, ANONYMOUS, -1);

	expect(number == SIGALRM && !munmap(start + page, page));
	expect(!munmap(start, page) && !munmap(start + 2 * page, page));
	errno = saved;
}

static bool kernel_has(const struct piece *piece, const char *maps)
{
	uintptr_t at = (uintptr_t)piece->start;

	for (const char *line = maps; *line; line = strchr(line, '\n') + 1) {
		char *rest;
		const uintptr_t low = strtoull(line, &rest, 16);
		const uintptr_t high = strtoull(rest + 1, NULL, 16);

		if (low <= at && at < high)
			at = high;
	}
	return at >= (uintptr_t)piece->start + piece->size;
}

/* Prints MAPPED/RESIDENT of each maker, having checked the model against /proc. */
static void tell_model(const struct worker *workers)
{
	static char maps[1 << 20];
	size_t mapped[MAKERS] = { 0 }, resident[MAKERS] = { 0 };
	FILE *file = fopen("/proc/self/maps", "r");

	expect(file && fread(maps, 1, sizeof(maps) - 1, file) && !fclose(file));
	for (int i = 0; i < WORKERS; i++) {
		for (size_t n = 0; n < workers[i].count; n++) {
			const struct piece *piece = &workers[i].pieces[n];

			expect(kernel_has(piece, maps));
			mapped[piece->maker] += piece->size;
			resident[piece->maker] += piece->touched * piece->size;
		}
	}
	for (int i = 0; i < MAKERS; i++)
		printf(" %zu/%zu", mapped[i], resident[i]);
}

static void model(void)
{
	static struct worker workers[WORKERS];
	const struct sigaction action = { .sa_handler = on_alarm };
	const struct itimerval often = { { 0, ALARM_US }, { 0, ALARM_US } },
			       never = { 0 };
	pthread_t threads[WORKERS];
	sigset_t alarm;

	sigaction(SIGALRM, &action, NULL);
	for (int i = 0; i < WORKERS; i++) {
		workers[i].rng = rng_new((uint64_t)i);
		expect(!pthread_create(&threads[i], NULL, work, &workers[i]));
	}
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	pthread_sigmask(SIG_BLOCK, &alarm, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	for (int i = 0; i < WORKERS; i++)
		pthread_join(threads[i], NULL);
	setitimer(ITIMER_REAL, &never, NULL);
	tell_model(workers);
}

static void failures(void)
{
	char *start = plain(NULL, 4 * MIB, ANONYMOUS, -1);

	expect(mmap(start, MIB, RW, MAP_PRIVATE | MAP_FIXED, -1, 0) ==
		       MAP_FAILED &&
	       errno == EBADF);
	expect(munmap(start + 1, MIB) && errno == EINVAL);
	expect(mremap(start, MIB, 2 * MIB, 0) == MAP_FAILED && errno == ENOMEM);
	expect(shmdt(start) && errno == EINVAL);
}

static NAMED void by_break(void)
{
	char *start = sbrk(12 * MIB);

	/* musl's fails. */
	if (start == MAP_FAILED)
		return;
	memset(start, 1, 12 * MIB);
	expect(sbrk(-3 * (intptr_t)MIB) != MAP_FAILED && !brk(start + 8 * MIB));
}

static NAMED void by_segment(size_t size, bool keep)
{
	const int id = shmget(IPC_PRIVATE, size, 0600);
	char *start = shmat(id, NULL, 0);

	shmctl(id, IPC_RMID, NULL);
	expect(start != MAP_FAILED);
	memset(start, 1, size);
	expect(keep || !shmdt(start));
}

/* All of the file is in the page cache, but only what is touched is in RSS. */
static void kinds(void)
{
	static char block[1 << 16];
	const int fd = open("data", O_RDWR | O_CREAT | O_TRUNC, 0600);

	for (size_t i = 0; i < 16 * MIB; i += sizeof(block))
		expect(write(fd, block, sizeof(block)) == sizeof(block));
	memset(plain(NULL, 16 * MIB, MAP_PRIVATE, fd), 1, 2 * MIB);
	memset(other(NULL, 10 * MIB, MAP_SHARED | MAP_ANONYMOUS, -1), 1,
	       4 * MIB);
	by_segment(6 * MIB, true);
	by_segment(5 * MIB, false);
	by_break();
}

/* The kernel joins the two. */
static void reserved(void)
{
	const size_t half = (size_t)1 << 39;
	const int flags = ANONYMOUS | MAP_NORESERVE;
	char *start = plain(NULL, 2 * half, flags, -1);

	fixed(start + half, half, flags | MAP_FIXED, -1);
	madvise(start, 2 * half, MADV_NOHUGEPAGE);
	memset(start, 1, 6 * MIB);
	memset(start + half, 1, 2 * MIB);
}

static pthread_barrier_t all_there;

static void *use_stack(void *stay)
{
	char frame[2 << 20];

	memset(frame, 1, sizeof(frame));
	__asm__ __volatile__("" : : "r"(frame) : "memory");
	pthread_barrier_wait(&all_there);
	while (stay)
		pause();
	return NULL;
}

static NAMED pthread_t spawn(void *stack, void *stay)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 8 * MIB);
	if (stack)
		pthread_attr_setstack(&attr, stack, 8 * MIB);
	expect(!pthread_create(&thread, &attr, use_stack, stay));
	return thread;
}

static void stacks(void)
{
	pthread_barrier_init(&all_there, NULL, 22);
	for (int i = 0; i < 20; i++)
		spawn(NULL, &page);
	spawn(other(NULL, 8 * MIB, ANONYMOUS, -1), &page);
	pthread_barrier_wait(&all_there);
}

/* libc unmaps most of their stacks, and malloc() is given the addresses. */
static void dead_stacks(void)
{
	pthread_t threads[20];

	pthread_barrier_init(&all_there, NULL, 21);
	for (int i = 0; i < 20; i++)
		threads[i] = spawn(NULL, NULL);
	pthread_barrier_wait(&all_there);
	for (int i = 0; i < 20; i++)
		pthread_join(threads[i], NULL);
	for (int i = 0; i < 40; i++)
		kept = memset(malloc(2 * MIB), 1, 2 * MIB);
}

static void anonymous(void)
{
	for (int i = 0; i < 20; i++)
		memset(plain(NULL, 2 * MIB, ANONYMOUS, -1), 1, 2 * MIB);
}

static void shared(void)
{
	memset(plain(NULL, 40 * MIB, MAP_SHARED | MAP_ANONYMOUS, -1), 1,
	       40 * MIB);
}

/* Between two blocks that malloc() maps, so that the kernel joins all three. */
static void raw(void)
{
	long start;

	kept = memset(malloc(8 * MIB), 1, 8 * MIB);
	start = syscall(SYS_mmap, 0L, 40 * MIB, (long)RW, (long)ANONYMOUS, -1L,
			0L);
	expect(start != -1);
	memset((void *)start, 1, 40 * MIB);
	kept = memset(malloc(8 * MIB), 1, 8 * MIB);
}

static void forked(void)
{
	char *start = plain(NULL, 40 * MIB, MAP_SHARED | MAP_ANONYMOUS, -1);
	int status;

	if (!fork()) {
		memset(start, 1, 40 * MIB);
		expect(!munmap(start, 8 * MIB));
		_exit(0);
	}
	expect(wait(&status) > 0 && !status);
}

static void *do_nothing(void *arg)
{
	return arg;
}

/* libc unmaps so large a stack. What takes its place must not be read. */
static void after_stack(void)
{
	static unsigned char resident[(64 * MIB >> 12) + 16];
	pthread_attr_t attr;
	pthread_t thread;
	size_t touched = 0;
	char *start;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 64 * MIB);
	expect(!pthread_create(&thread, &attr, do_nothing, NULL));
	pthread_join(thread, NULL);
	start = plain(NULL, 64 * MIB + page, MAP_SHARED | MAP_ANONYMOUS, -1);
	puts("");
	fflush(stdout);
	while (getchar() != EOF)
		;
	expect(!mincore(start, 64 * MIB + page, resident));
	for (size_t i = 0; i < sizeof(resident); i++)
		touched += resident[i] & 1;
	expect(!touched);
}

static NAMED void by_small_steps(void)
{
	for (int i = 0; i < 20000; i++) {
		char *start = sbrk(1024);

		if (start != MAP_FAILED)
			memset(start, 1, 1024);
	}
	memset(plain(NULL, 8 * MIB, MAP_PRIVATE, open("/dev/zero", O_RDWR)), 1,
	       8 * MIB);
}

static size_t signal_frame;

static void on_small_stack(int number)
{
	stack_t stack;

	sigaltstack(NULL, &stack);
	signal_frame = (size_t)((char *)stack.ss_sp + stack.ss_size -
				(char *)__builtin_frame_address(0));
	expect(number == SIGUSR1 &&
	       !munmap(other(NULL, page, ANONYMOUS, -1), page));
}

/* The first signal shows what the kernel takes. The second has 1.5 KiB more. */
static void small_stack(void)
{
	const struct sigaction action = { .sa_handler = on_small_stack,
					  .sa_flags = SA_ONSTACK };
	char *guard = plain(NULL, MIB, ANONYMOUS, -1);
	stack_t stack = { .ss_sp = guard + page, .ss_size = MIB - page };

	mprotect(guard, page, PROT_NONE);
	sigaction(SIGUSR1, &action, NULL);
	expect(!sigaltstack(&stack, NULL) && !raise(SIGUSR1));
	stack.ss_size = signal_frame + 1536;
	/* The kernel has a least size of its own. */
	if (!sigaltstack(&stack, NULL))
		raise(SIGUSR1);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "model", model },
		{ "failures", failures },
		{ "kinds", kinds },
		{ "reserved", reserved },
		{ "stacks", stacks },
		{ "dead-stacks", dead_stacks },
		{ "anonymous", anonymous },
		{ "shared", shared },
		{ "raw", raw },
		{ "forked", forked },
		{ "after-stack", after_stack },
		{ "small-steps", by_small_steps },
		{ "small-stack", small_stack },
	};

	page = (size_t)getpagesize();
	printf("%d", getpid());
	for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++)
		if (argc == 2 && !strcmp(argv[1], scenes[i].name))
			scenes[i].play();
	puts("");
	fflush(stdout);
	while (getchar() != EOF)
		;
	return 0;
}
