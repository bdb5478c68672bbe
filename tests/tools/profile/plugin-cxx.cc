// SPDX-License-Identifier: MIT
/* Namespaces, templates, and a container between the holder and the heap. */
#include <cstddef>
#include <vector>

static void *(*volatile report)(size_t);
static void *volatile sink;

struct pool {
};

__attribute__((noinline)) void *operator new(size_t size, pool)
{
	return sink = report(size);
}

namespace shop
{
struct item {
	long weight;

	item()
	{
		sink = report(10);
	}
};

template <class T> struct basket {
	__attribute__((noinline)) void add(int count, const char *)
	{
		sink = operator new(count * sizeof(T), pool());
	}
};

namespace
{
__attribute__((noinline)) void fill()
{
	basket<long>().add(100, "");
	sink = std::vector<item>(1).data();
}
} // namespace
} // namespace shop

extern "C" void work(void *(*allocate)(size_t))
{
	report = allocate;
	shop::fill();
	sink = nullptr;
}
