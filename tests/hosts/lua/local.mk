# The Lua host, against Lua's own count and the stock interpreter.

EXTRA_DIST += \
	tests/hosts/lua/allocators.c \
	tests/hosts/lua/churn.lua \
	tests/hosts/lua/finding.mjs \
	tests/hosts/lua/hooks.lua \
	tests/hosts/lua/leak.lua \
	tests/hosts/lua/lua.bash \
	tests/hosts/lua/overflow.lua \
	tests/hosts/lua/places.lua \
	tests/hosts/lua/program.c

if HAVE_LUA
program_tests += tests/hosts/lua/embed
tests_hosts_lua_embed_CPPFLAGS = $(lua_cppflags)
tests_hosts_lua_embed_LDADD = tests/lib/libtap.a $(lua_ldadd)
endif

if BUILD_TOOLS
script_tests += \
	tests/hosts/lua/allocators.sh \
	tests/hosts/lua/counts.sh \
	tests/hosts/lua/guest.sh \
	tests/hosts/lua/installed.sh \
	tests/hosts/lua/leak.sh \
	tests/hosts/lua/programs.sh \
	tests/hosts/lua/stacks.sh
endif
