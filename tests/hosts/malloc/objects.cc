// SPDX-License-Identifier: MIT
// Every form of new and delete, with exceptions and threads. It prints its own
// count of calls and usable bytes. Also built as a plug-in, and with a
// replacement of its own for the plain new.
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <malloc.h>
#include <new>
#include <pthread.h>
#include <stdexcept>

static std::atomic<unsigned long> calls, bytes, replaced, unwound;
static volatile size_t huge = size_t(1) << (8 * sizeof(size_t) - 2);
static void *volatile kept;

#ifdef REPLACE_NEW
void *operator new(size_t size)
{
	void *block = malloc(size);

	if (!block)
		throw std::bad_alloc();
	replaced++;
	return block;
}

void operator delete(void *block) noexcept
{
	free(block);
}
#endif

static void *born(void *block)
{
	calls++;
	bytes += malloc_usable_size(block);
	return block;
}

static void every_form(size_t size)
{
	const std::align_val_t align{ 128 };
	const std::nothrow_t &quiet = std::nothrow;

	operator delete(born(operator new(size)));
	operator delete[](born(operator new[](size)));
	operator delete(born(operator new(size)), size);
	operator delete[](born(operator new[](size)), size);
	operator delete(born(operator new(size, quiet)), quiet);
	operator delete[](born(operator new[](size, quiet)), quiet);
	operator delete(born(operator new(size, align)), align);
	operator delete[](born(operator new[](size, align)), align);
	operator delete(born(operator new(size, align)), size, align);
	operator delete[](born(operator new[](size, align)), size, align);
	operator delete(born(operator new(size, align, quiet)), align, quiet);
	operator delete[](born(operator new[](size, align, quiet)), align,
			  quiet);
}

struct guard {
	~guard()
	{
		unwound++;
	}
};

static void *work(void *rounds)
{
	guard on_exit;

	for (size_t i = 0; i < *static_cast<size_t *>(rounds); i++)
		every_form(128 * (i % 7 + 1));
	for (int i = 0; i < 200; i++) {
		try {
			guard on_throw;

			throw std::runtime_error("thrown");
		} catch (const std::exception &) {
		}
	}
	pthread_exit(nullptr);
}

static void run_out()
{
	std::set_new_handler([] {
		puts("handler");
		std::set_new_handler(nullptr);
	});
	try {
		kept = operator new[](huge);
	} catch (const std::bad_alloc &) {
		puts("bad_alloc");
	}
	kept = operator new(huge, std::nothrow);
	puts(kept ? "block" : "null");
}

namespace shop
{
__attribute__((noinline)) void stock()
{
	kept = new char[3 << 20];
}
} // namespace shop

extern "C" int objects(size_t rounds, bool exhaust)
{
	pthread_t threads[4];

	for (pthread_t &thread : threads)
		pthread_create(&thread, nullptr, work, &rounds);
	for (pthread_t thread : threads)
		pthread_join(thread, nullptr);
	shop::stock();
	printf("%lu %lu %lu %lu\n", calls.load(), bytes.load(), unwound.load(),
	       replaced.load());
	if (exhaust)
		run_out();
	return fflush(stdout);
}

int main(int argc, char **argv)
{
	return objects(strtoul(argv[1], nullptr, 10), argc > 2);
}
