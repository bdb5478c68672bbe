// SPDX-License-Identifier: MIT
/*
 * Every malloc() is sampled with its stack, while threads load libraries,
 * throw, and allocate under the dynamic linker's lock.
 */
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <thread>

#include <heaptally/heaptally.h>

extern "C" {
#include "tests/lib/fixture.h"
}

#if defined(__GLIBC__) && !defined(SANITIZED)

#define ROUNDS 300

static struct htally_purpose *purpose;
static thread_local struct htally_thread self;
static thread_local bool watched, sampling;
static std::atomic<uint64_t> calls, samples, whole, nested, loads;

extern "C" void *__libc_malloc(size_t size);
extern "C" void *__libc_calloc(size_t count, size_t size);

static void *note(void *block, size_t size)
{
	if (sampling) {
		nested++;
	} else if (watched && size) {
		sampling = true;
		calls++;
		htally_alloc_note(&self, block, size, purpose, 0);
		sampling = false;
	}
	return block;
}

extern "C" void *malloc(size_t size) noexcept
{
	return note(__libc_malloc(size), size);
}

extern "C" void *calloc(size_t count, size_t size) noexcept
{
	return note(__libc_calloc(count, size), count * size);
}

static void on_sample(const struct htally_sampled_alloc *sample, void *)
{
	samples++;
	whole += sample->depth > 2 && !sample->cut;
}

static void load(void)
{
	void *library = dlopen("libresolv.so.2", RTLD_NOW);

	if (library && !dlclose(library))
		loads++;
}

static void fling(void)
{
	try {
		throw std::runtime_error("a message, which is allocated");
	} catch (const std::exception &) {
	}
}

static int allocate(struct dl_phdr_info *, size_t, void *)
{
	void *volatile block = malloc(32);

	free(block);
	return 0;
}

static void iterate(void)
{
	dl_iterate_phdr(allocate, nullptr);
}

static void repeat(struct htally *tally, void (*job)(void))
{
	tap_require(!htally_thread_init(&self, tally));
	watched = true;
	for (int i = 0; i < ROUNDS; i++)
		job();
	watched = false;
}

int main()
{
	const struct fixture host =
		fixture_simple(nullptr, "sample-bytes=all,budget=off");
	void (*const jobs[])(void) = { load, fling, iterate };
	std::thread threads[2 * COUNT_OF(jobs)];
	struct htally_alloc_callback *callback;

	alarm(120);
	purpose = host.purpose;
	tap_require(!htally_alloc_callback_add(host.tally, HTALLY_STREAM_ALL,
					       on_sample, nullptr, &callback));
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		threads[i] = std::thread(repeat, host.tally, jobs[i / 2]);
	for (std::thread &thread : threads)
		thread.join();
	tap_eq(loads, 2 * ROUNDS, "all threads finish, and the loads work");
	tap_ok(calls > 6 * ROUNDS && samples == calls,
	       "each malloc was sampled");
	tap_eq(nested, 0, "and no sample called malloc");
#ifdef __x86_64__
	tap_eq(whole, samples, "each stack is whole");
#endif
	htally_destroy(host.tally);
	return tap_done();
}

#else

int main()
{
	tap_skip("needs glibc's allocator");
	return tap_done();
}

#endif
