// SPDX-License-Identifier: MIT
/* Arenas as they come and go: what is mapped, and the map of pools. */
#include "hosts/python/pools.h"

#include <sys/mman.h>

static struct zone *all_zones[ZONES];
/* Never written. It is not const only so that it takes no room in the file. */
static struct zone *no_zones[ZONES];
struct zone *const *zones = no_zones;

static PyObjectArenaAllocator pymalloc;
static struct htally_space *space; /* NULL while nothing is counted */
static uint64_t bytes;
static bool blocks_hooked;

static struct zone *zone_for(uintptr_t address)
{
	struct zone **slot = &all_zones[(address >> ZONE_BITS) % ZONES];
	struct zone *zone = __atomic_load_n(slot, __ATOMIC_RELAXED), *fresh;

	if (zone)
		return zone;
	fresh = mmap(NULL, sizeof(*fresh), PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (fresh == MAP_FAILED)
		return NULL;
	/* It is sparse, and a huge page would make all of it resident. */
	madvise(fresh, sizeof(*fresh), MADV_NOHUGEPAGE);
	/* An interpreter with a GIL of its own may be doing the same. */
	if (__atomic_compare_exchange_n(slot, &zone, fresh, false,
					__ATOMIC_RELAXED, __ATOMIC_RELAXED))
		return fresh;
	munmap(fresh, sizeof(*fresh));
	return zone;
}

static const char *first_pool(const char *arena)
{
	return arena + -(uintptr_t)arena % POOL_SIZE;
}

static void mark_pools(const char *arena, bool present)
{
	for (const char *pool = first_pool(arena);
	     pool + POOL_SIZE <= arena + ARENA_SIZE; pool += POOL_SIZE) {
		const uintptr_t address = (uintptr_t)pool;

		all_zones[(address >> ZONE_BITS) % ZONES]
			->pools[address % ZONE_SIZE / POOL_SIZE] = present;
	}
}

static void count(int64_t change)
{
	struct htally_space *counted =
		__atomic_load_n(&space, __ATOMIC_RELAXED);

	__atomic_add_fetch(&bytes, (uint64_t)change, __ATOMIC_RELAXED);
	preload_map_elsewhere(change);
	if (counted && change > 0)
		htally_count_map(counted, (uint64_t)change);
	else if (counted)
		htally_count_unmap(counted, (uint64_t)-change);
}

/* With no room for its map, Python is told that there is none for the arena. */
static char *adopt_arena(char *arena)
{
	const struct htally_mapping mapping = { .start = arena,
						.size = ARENA_SIZE,
						.kind = HTALLY_MAPPING_HEAP,
						.replaces = true };

	if (!zone_for((uintptr_t)arena) ||
	    !zone_for((uintptr_t)arena + ARENA_SIZE - 1)) {
		pymalloc.free(pymalloc.ctx, arena, ARENA_SIZE);
		return NULL;
	}
	mark_pools(arena, true);
	count(ARENA_SIZE);
	preload_note_mapping(&mapping);
	/* Python has chosen its allocators by now. Any sooner, it would drop ours. */
	if (!blocks_hooked)
		blocks_hook(first_pool(arena));
	blocks_hooked = true;
	return arena;
}

/* The other sizes are chunks for frames, which come and go too often to walk for. */
static void *arena_alloc(void *context, size_t size)
{
	const bool busy = self.busy;
	char *arena;

	self.busy = true;
	arena = pymalloc.alloc(context, size);
	if (arena && size == ARENA_SIZE)
		arena = adopt_arena(arena);
	if (!arena && size == ARENA_SIZE)
		blocks_starved();
	self.busy = busy;
	return arena;
}

static void arena_free(void *context, void *arena, size_t size)
{
	/* An interpreter that ends also frees those that it never had. */
	if (arena && size == ARENA_SIZE) {
		mark_pools(arena, false);
		count(-(int64_t)ARENA_SIZE);
	}
	pymalloc.free(context, arena, size);
}

void arenas_hook(void)
{
	PyObjectArenaAllocator ours = { .alloc = arena_alloc,
					.free = arena_free };

	PyObject_GetArenaAllocator(&pymalloc);
	ours.ctx = pymalloc.ctx;
	PyObject_SetArenaAllocator(&ours);
}

bool arenas_are_hooked(void)
{
	PyObjectArenaAllocator now;

	PyObject_GetArenaAllocator(&now);
	return now.alloc == arena_alloc;
}

void arenas_start(struct htally_space *counted)
{
	space = counted;
	zones = all_zones;
	htally_count_map(space, bytes);
}

void arenas_leave(void)
{
	__atomic_store_n(&space, NULL, __ATOMIC_RELAXED);
	zones = no_zones;
}

uint64_t arenas_bytes(void)
{
	return __atomic_load_n(&bytes, __ATOMIC_RELAXED);
}

void pools_each(void (*fn)(const struct pool *pool, void *arg), void *arg)
{
	for (uintptr_t index = 0; index < ZONES; index++) {
		const struct zone *zone = all_zones[index];

		for (size_t i = 0; zone && i < ZONE_SIZE / POOL_SIZE; i++)
			if (zone->pools[i])
				/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
				fn((void *)(index * ZONE_SIZE + i * POOL_SIZE),
				   arg);
	}
}
