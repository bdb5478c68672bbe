// SPDX-License-Identifier: MIT
/* Holders behind C++'s library. Each keeps a size that no other does. */
#include <algorithm>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

#define APART __attribute__((noinline))

static void *volatile sink;

namespace os
{
APART void *malloc(size_t size)
{
	return sink = ::malloc(size);
}
} // namespace os

/* As a crate of Rust's library is called. */
namespace core
{
APART void load()
{
	sink = os::malloc(90000);
}
} // namespace core

template <class T> struct arena {
	using value_type = T;

	APART T *allocate(size_t count)
	{
		return static_cast<T *>(sink = malloc(count * sizeof(T)));
	}

	void deallocate(T *, size_t)
	{
	}
};

APART void fill_arena()
{
	sink = (new std::vector<char, arena<char>>(80000))->data();
}

APART void fill_string()
{
	sink = new std::string(69999, 'x');
}

APART void visit(int)
{
	sink = malloc(60000);
}

int main()
{
	const int one[] = { 1 };

	core::load();
	fill_arena();
	fill_string();
	std::for_each(one, one + 1, std::function<void(int)>(visit));
}
