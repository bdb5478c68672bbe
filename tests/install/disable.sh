#!/bin/bash
# SPDX-License-Identifier: MIT
# With HTALLY_DISABLE the headers need no library, and only standard C or C++.

# shellcheck source=tests/install/prefix.bash
. "${top_srcdir:?run this through make check}/tests/install/prefix.bash"
cp "$top_srcdir/tests/sampler/instance/every-call.c" calls.c
cp calls.c calls.cc
flags=(-DHTALLY_DISABLE -I"$prefix/include")
strict=(-pedantic-errors -Wall -Wextra -Wshadow -Wundef -Wconversion -Werror)
cat >main.c <<-'END'
	struct htally;
	int every_call(struct htally *tally);
	int main(void) { return every_call((struct htally *)0) != 0; }
END
cp main.c main.cc

# runs COMPILER SUFFIX FLAG...
runs() {
	"$1" "${flags[@]}" "${@:3}" "calls.$2" "main.$2" -o calls &&
		./calls >printed && ! grep . printed
}

none "the test makes every call of the API" "$(
	grep -ohE '^ \* htally_\w+\(\) -' "$top_srcdir"/include/heaptally/*.h |
		grep -oE 'htally_\w+\(' | tee all |
		while read -r call; do grep -qF "$call" calls.c || echo "$call"; done
)"
ok "which were found" grep -qxF 'htally_poll(' all

for each in 'gcc c c99' 'clang c c11' 'g++ cc c++11' 'clang++ cc c++20'; do
	read -r compiler suffix standard <<<"$each"
	have "$compiler" || continue
	ok "$compiler -std=$standard: every call does nothing, with no library" \
		runs "$compiler" "$suffix" -std="$standard" "${strict[@]}"
	ok "$compiler -O2: the same" runs "$compiler" "$suffix" -O2 "${strict[@]}"
	none "$compiler -O2: no call is left" "$(nm calls | grep -i ' [tu] htally_')"
done
! have tcc || ok "tcc, which is not GNU C" runs tcc c -Wall -Werror

# alone TARGET: each header by itself, with only the compiler's own headers.
alone() {
	local header
	for header in "$top_srcdir"/include/heaptally/*.h; do
		[[ $header == *-inline.h ]] ||
			echo "#include <heaptally/${header##*/}>" |
			clang --target="$1" -ffreestanding -nostdlibinc -std=c11 \
				"${flags[@]}" "${strict[@]}" -fsyntax-only -xc - || return
	done
}

if have clang; then
	for target in wasm32 x86_64-pc-windows-msvc arm64-apple-macos; do
		ok "each header compiles for $target, with no libc" alone "$target"
	done
fi
none "they use no extension" "$(cc -E "${flags[@]}" calls.c |
	awk '/^# [0-9]/ { ours = /include\/heaptally\// && !/ 3( 4)?$/; next } ours' |
	tee expanded | grep -E '__[a-z]|#pragma|\basm\b')"
ok "in what was expanded" grep -q htally_poll expanded

cat >sqlite.c <<-'END'
	#include <heaptally/heaptally.h>
	#include <heaptally/sqlite.h>
	int main(void)
	{
		sqlite3_stmt *query;
		sqlite3 *db;

		if (htally_sqlite_install(htally_off()))
			return 1;
		htally_sqlite_charge(htally_sqlite_purpose(HTALLY_SQLITE_STEP));
		return !htally_sqlite_heap() || htally_sqlite_progress(NULL) ||
		       htally_sqlite_open(":memory:", &db, SQLITE_OPEN_READWRITE, NULL) ||
		       htally_sqlite_prepare(db, "select 6 * 7", -1, &query, NULL) ||
		       htally_sqlite_step(query) != SQLITE_ROW ||
		       sqlite3_column_int(query, 0) != 42 || sqlite3_finalize(query) ||
		       sqlite3_close(db) || sqlite3_shutdown() ||
		       (htally_sqlite_charge(NULL), htally_sqlite_uninstall());
	}
END
cat >lua.c <<-'END'
	#include <heaptally/heaptally.h>
	#include <heaptally/lua.h>
	#include <lauxlib.h>
	int main(void)
	{
		lua_State *L = luaL_newstate();
		struct htally_lua *lua;
		int results;

		if (htally_lua_new(htally_off(), "lua", &lua) || htally_lua_attach(lua, L) ||
		    luaL_loadstring(L, "local t = {} for i = 1, 1e5 do t[i] = {} end return #t") ||
		    htally_lua_resume(L, NULL, 0, &results) || lua_tointeger(L, -1) != 100000)
			return 1;
		lua_close(L);
		htally_lua_free(lua);
		return 0;
	}
END

# adapter NAME PACKAGE FLAG...
adapter() {
	local words
	read -ra words < <(pkg-config --cflags --libs "$2")
	cc -Wall -Wextra -Werror "${@:3}" "$1.c" "${words[@]}" -o "$1" && "./$1"
}

end_if_instrumented
for name in sqlite lua; do
	if ! pkg-config --exists "heaptally-$name"; then
		skip "not installed: what the $name adapter needs"
		continue
	fi
	ok "the $name adapter, disabled, still does its host's part" adapter "$name" \
		"$(pkg-config --print-requires "heaptally-$name" | grep -v heaptally)" "${flags[@]}"
	ok "and on htally_off()" adapter "$name" "heaptally-$name"
done
tap_done
