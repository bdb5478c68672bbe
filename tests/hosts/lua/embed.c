// SPDX-License-Identifier: MIT
/* The calls for embedders, against Lua's count and the allocator underneath. */
#include <errno.h>
#include <heaptally/alloc.h>
#include <heaptally/lua.h>
#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tests/lib/fixture.h"

static const char churn[] =
	"local t = {} for i = 1, 3000 do local n = i % 200 "
	"t[n] = { ('x'):rep(n), function() return i end, load('return 1'), "
	"coroutine.wrap(function(...) return {...} end)(1, 2, 3) } end "
	"kept = t";

static struct htally *tally;
static struct htally_lua *lua;

/* An allocator that fails past a limit. */
struct quota {
	size_t used, limit;
};

static void *limited(void *arg, void *block, size_t osize, size_t size)
{
	struct quota *quota = arg;
	const size_t old = block ? osize : 0;

	if (size > old && quota->used + size - old > quota->limit)
		return NULL;
	quota->used += size - old;
	if (size)
		return realloc(block, size);
	free(block);
	return NULL;
}

static void begin(const char *options)
{
	tally = fixture_new(NULL, options);
	tap_require(!htally_lua_new(tally, "lua", &lua));
}

static void end(void)
{
	htally_lua_free(lua);
	htally_destroy(tally);
}

static lua_State *opened(lua_State *L)
{
	tap_require(L);
	luaL_openlibs(L);
	return L;
}

static int64_t count_of(lua_State *L)
{
	return lua_gc(L, LUA_GCCOUNT) * INT64_C(1024) + lua_gc(L, LUA_GCCOUNTB);
}

/* Of all purposes; with @absolute, none can hide another's error. */
static int64_t live(bool absolute)
{
	const struct htally_snapshot *snap = fixture_snapshot(tally);
	struct htally_row row = { 0 };
	int64_t sum = 0;

	while (htally_snapshot_next(snap, &row))
		if (row.kind == HTALLY_ROW_PURPOSE)
			sum += absolute ? llabs(row.live) : row.live;
	return sum;
}

static void test_late_attach(void)
{
	lua_State *L = opened(luaL_newstate());

	begin("sample-bytes=1K,budget=off");
	tap_require(!luaL_dostring(L, churn));
	tap_eq(htally_lua_attach(lua, lua_newthread(L)), 0, "attach, late");
	tap_eq(lua_gettop(L), 1, "the stack is as it was");
	tap_eq(live(false), count_of(L), "what was there is counted");
	tap_require(!luaL_dostring(L, churn));
	tap_eq(live(false), count_of(L), "and so is what follows");
	tap_eq(htally_lua_attach(lua, L), -EALREADY, "twice is refused");
	tap_eq(htally_lua_attach(NULL, L), -EINVAL, "so is no handle");
	tap_eq(htally_lua_new(tally, "lua", &lua), -EEXIST, "and a used name");
	htally_lua_free(lua);
	lua = NULL;
	lua_close(L);
	tap_eq(live(true), 0, "closing, after the handle, leaves nothing");
	tap_eq(fixture_stat(tally, HTALLY_STAT_PROFILE_LIVE_BYTES), 0,
	       "nor any sample");
	end();
}

static void test_no_memory(void)
{
	int refused = 0, failed = 0, wrong = 0;

	begin("sample-bytes=all,stack-depth=4");
	for (size_t room = 0; room < 40000; room += 1 + room / 8) {
		struct quota quota = { .limit = SIZE_MAX };
		lua_State *L = opened(lua_newstate(limited, &quota));

		lua_gc(L, LUA_GCCOLLECT);
		quota.limit = quota.used + room;
		if (htally_lua_attach(lua, L) == -ENOMEM) {
			refused++;
		} else {
			failed += luaL_dostring(L, churn);
			wrong += live(false) != (int64_t)quota.used;
		}
		lua_close(L);
		wrong += live(true) || quota.used;
	}
	tap_ok(refused && failed, "%d attaches and %d scripts ran out", refused,
	       failed);
	tap_eq(wrong, 0, "the counts are the allocator's all the same");
	end();
}

static void test_cycles_outlast_no_memory(void)
{
	struct quota quota = { .limit = SIZE_MAX };
	lua_State *L = opened(lua_newstate(limited, &quota));
	uint64_t before;

	begin("");
	tap_require(!htally_lua_attach(lua, L));
	lua_gc(L, LUA_GCCOLLECT);
	quota.limit = 0;
	lua_gc(L, LUA_GCCOLLECT);
	quota.limit = SIZE_MAX;
	before = fixture_stat(tally, HTALLY_STAT_GC_COLLECTIONS);
	for (int i = 0; i < 3; i++)
		lua_gc(L, LUA_GCCOLLECT);
	tap_eq(fixture_stat(tally, HTALLY_STAT_GC_COLLECTIONS) - before, 3,
	       "cycles are noted after one with no memory");
	tap_eq(fixture_stat(tally, HTALLY_STAT_GC_RESERVED_PAGES),
	       (count_of(L) + 4095) / 4096, "with the pages that are left");
	lua_close(L);
	end();
}

static void remember(const struct htally_sampled_alloc *sample, void *name)
{
	struct htally_frame frame;

	if (sample->allocation.size > 100000 &&
	    htally_sample_frame(sample, 0, &frame))
		*(const char **)name = frame.function;
}

static void test_resume(void)
{
	lua_State *L = luaL_newstate(), *task;
	const char *name = "";
	int results;

	begin("sample-bytes=all");
	tap_require(!htally_alloc_callback_add(tally, HTALLY_STREAM_ALL,
					       remember, &name, NULL));
	tap_require(!htally_lua_attach(lua, L));
	task = lua_newthread(opened(L));
	luaL_loadstring(task, "local function job() x = ('x'):rep(200000) end "
			      "job() coroutine.yield(debug.gethook() or 7)");
	tap_eq(htally_lua_resume(task, NULL, 0, &results), LUA_YIELD, "resume");
	tap_str(name, "job", "its samples have the coroutine's stack");
	tap_eq(lua_tointeger(task, -1), 7, "libraries opened late see no hook");
	lua_close(L);
	end();
}

static void *work(void *result)
{
	lua_State *L = luaL_newstate();

	tap_require(!htally_lua_attach(lua, L));
	tap_require(!luaL_dostring(opened(L), churn));
	*(lua_State **)result = L;
	return NULL;
}

static void test_threads(void)
{
	lua_State *states[4];
	pthread_t threads[COUNT_OF(states)];
	int64_t sum = 0;

	begin("sample-bytes=4K");
	for (size_t i = 0; i < COUNT_OF(states); i++)
		tap_require(
			!pthread_create(&threads[i], NULL, work, &states[i]));
	for (size_t i = 0; i < COUNT_OF(states); i++) {
		pthread_join(threads[i], NULL);
		sum += count_of(states[i]);
	}
	tap_eq(live(false), sum, "states on four threads add up");
	for (size_t i = 0; i < COUNT_OF(states); i++)
		lua_close(states[i]);
	tap_eq(live(true), 0, "and are closed on another");
	end();
}

#ifndef SANITIZED
static void *borrow_allocator(void *main_state)
{
	void *arg;
	const lua_Alloc alloc = lua_getallocf(main_state, &arg);
	lua_State *L = lua_newstate(alloc, arg);

	tap_require(L &&
		    !luaL_dostring(L, "for i = 1, 1e6 do local t = {} end"));
	lua_close(L);
	return NULL;
}

/* As modules for threads make their workers. The adapter's other state races. */
static void test_borrowed_allocator(void)
{
	lua_State *L = luaL_newstate();
	pthread_t threads[2];

	begin("");
	tap_require(L && !htally_lua_attach(lua, L));
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		tap_require(!pthread_create(&threads[i], NULL, borrow_allocator,
					    L));
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		pthread_join(threads[i], NULL);
	lua_close(L);
	tap_eq(live(true), 0, "threads that share one allocator lose no count");
	end();
}
#endif

int main(void)
{
	test_late_attach();
	test_no_memory();
	test_cycles_outlast_no_memory();
	test_resume();
	test_threads();
#ifndef SANITIZED
	test_borrowed_allocator();
#endif
	return tap_done();
}
