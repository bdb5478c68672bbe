// SPDX-License-Identifier: MIT
/* Local functions that share a bare name. Each keeps a size of its own. */
#include <cstdlib>
#include <functional>

#define APART __attribute__((noinline))
#define INLINE __attribute__((always_inline))

static void *volatile sink;
static std::function<void()> jobs[4];

namespace shop
{
struct till {
	APART void open()
	{
		jobs[0] = [] { sink = malloc(90000); };
		if (!sink)
			jobs[1] = [] { sink = malloc(80000); };
	}
};

namespace
{
struct shelf {
	INLINE void load()
	{
		sink = malloc(60000);
	}
};

struct cart {
	INLINE void load()
	{
		sink = malloc(50000);
	}
};
} // namespace
} // namespace shop

APART static void deliver()
{
	jobs[2] = [] { sink = malloc(70000); };
}

APART static void generic()
{
	std::function<void(int)> first = [](auto) { sink = malloc(30000); };
	std::function<void(int)> second = [](auto) { sink = malloc(20000); };

	first(1);
	second(2);
}

int main()
{
	shop::till().open();
	deliver();
	jobs[3] = [] { sink = malloc(40000); };
	for (auto &job : jobs)
		job();
	shop::shelf().load();
	shop::cart().load();
	generic();
}
