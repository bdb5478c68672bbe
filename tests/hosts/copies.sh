#!/bin/bash
# SPDX-License-Identifier: MIT
# Each caller keeps the SQLite, Lua or libgc that it would have had.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

# It loads each plug-in and then uses them all. "close" uses and unloads them.
loader='#include <dlfcn.h>
#include <stdio.h>
static void *plugins[8];
static int count;
static void use(void) {
	for (int i = 0; i < count; i++)
		((void (*)(void))dlsym(plugins[i], "work"))();
}
int main(int argc, char **argv) {
	const char *error = dlerror();
	printf("%s %d %d %d\n", error ? error : "-", !dlsym(RTLD_DEFAULT, "sqlite3_open"),
		!dlsym(RTLD_DEFAULT, "lua_newstate"), !dlsym(RTLD_DEFAULT, "GC_free"));
	while (*++argv) {
		if (**argv == *"close")
			for (use(); count;) dlclose(plugins[--count]);
		else if (!(plugins[count++] = dlopen(*argv, RTLD_LAZY)))
			return puts(dlerror());
	}
	use();
}'
# work() prints the copy's file, and whether that copy served a hooked call.
common='#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
static void say(void *function, int served) {
	Dl_info info;
	dladdr(function, &info);
	printf("%s %d\n", info.dli_fname, served);
}'
declare -A plugin=([sqlite]='#include <sqlite3.h>
void work(void) {
	sqlite3_int64 before = sqlite3_memory_used();
	sqlite3 *db;
	sqlite3_open(":memory:", &db);
	say(sqlite3_libversion, sqlite3_memory_used() > before);
}' [lua]='#include <lauxlib.h>
void work(void) {
	lua_State *L = luaL_newstate();
	Dl_info allocator, library;
	dladdr(lua_getallocf(L, NULL), &allocator);
	dladdr(lua_gettop, &library);
	luaL_dostring(L, "kept = {1, 2, 3}");
	say(lua_gettop, allocator.dli_fbase == library.dli_fbase);
}' [boehm]='#include <gc/gc.h>
#include <gc/gc_mark.h>
void work(void) {
	GC_INIT();
	say(GC_base, GC_is_heap_ptr(GC_generic_malloc(9000, 0)));
}')

# same NAME COMMAND...: under $host. It leaves the summary in $err.
same() {
	try "${@:2}"
	local alone=$out
	record --host="$host" -- "${@:2}"
	is "$host: $1" "$out" "$alone"
}

compile loader "$loader" -ldl
for row in sqlite:sqlite3:libsqlite3.so.0 lua:lua5.4:liblua5.4.so.0 boehm:bdw-gc:libgc.so.1; do
	IFS=: read -r host package soname <<<"$row"
	preload=$top_builddir/heaptally-$host.so
	library=$(pkg-config --variable=libdir "$package")/$soname
	if [[ ! -f $preload || ! -f $library ]]; then
		skip "not installed: $package"
		continue
	fi
	none "$host: the preload needs no runtime, and exports none of its names" "$(
		objdump -p "$preload" | grep -E 'NEEDED.*lib(sqlite|lua|gc)'
		nm -D "$preload" | grep -E ' [TU] (sqlite3|lua|GC)_')"

	# One private copy has the system's name, and another its own.
	mkdir "$host" "$host/own"
	cp "$library" "$host/own"
	sed "s/$soname/LIB${soname#lib}/" "$library" >"$host/own/LIB${soname#lib}"
	read -ra flags < <(pkg-config --cflags "$package")
	source=$common$'\n'${plugin[$host]}
	flags+=(-shared -fPIC -ldl)
	runpath=-Wl,--enable-new-dtags,-rpath,$tmp/$host/own
	compile "$host/system.so" "$source" "${flags[@]}" "$library"
	compile "$host/own.so" "$source" "${flags[@]}" "$host/own/$soname" "$runpath"
	compile "$host/other.so" "$source" "${flags[@]}" "$host"/own/LIB* "$runpath"
	compile "$host/linked" "$loader" -ldl -Wl,--no-as-needed "$library"

	same "a plug-in with its own, by RUNPATH" ./loader "$host/own.so"
	like "$host: which is the one that it had" "$out" "/own/$soname 1$"
	same "two copies at once" ./loader "$host/system.so" "$host/other.so"
	like "$host: the second served its own caller" "$out" "/own/LIB.* 1$"
	if [[ $host == sqlite ]]; then
		like "and is said to be uncounted" "$err" "1 other copy of the runtime was loaded"
		first=$(total 4)
		ok "the first, though loaded late, has its purposes" test "$(live open "$(counters)")" -gt 1000
		same "one copy after another" ./loader sqlite/system.so close sqlite/own.so close sqlite/own.so
		is "all three are counted" "$(total 4)/$(gauge uncounted-copies)" "$((3 * first))/0"
	fi
	same "a late plug-in of a program that has the runtime" "$host/linked" "$host/system.so"
	ok "$host: is counted" test "$(total 6)" -gt 4000
	same "one that brings another as well" "$host/linked" "$host/other.so"
	is "$host: which is reported" "$(gauge uncounted-copies)" 1
done
tap_done
