# The Lua adapter, for embedders and as a preload.

EXTRA_DIST += hosts/lua/heaptally-lua.pc.in
lua_cppflags = $(AM_CPPFLAGS) -I$(top_srcdir)/hosts/lua $(LUA_CFLAGS)
lua_ldadd = libheaptally-lua.a $(library_ldadd) $(LUA_LIBS)
lint_cppflags += -I$(top_srcdir)/hosts/lua $(LUA_CFLAGS) -DHTALLY_LUA_PRELOAD

if HAVE_LUA
lib_LIBRARIES += libheaptally-lua.a
libheaptally_lua_a_SOURCES = \
	hosts/lua/adapter.c hosts/lua/adapter.h \
	hosts/lua/cycles.c \
	hosts/lua/gates.h \
	hosts/lua/heap.c \
	hosts/lua/hooks.c \
	hosts/lua/stack.c \
	hosts/lua/tags.c hosts/lua/tags.h
libheaptally_lua_a_CPPFLAGS = $(lua_cppflags)
libheaptally_lua_a_CFLAGS = $(library_cflags)
pkginclude_HEADERS += hosts/lua/heaptally/lua.h

# The adapter once more, with weak references to Lua.
noinst_LIBRARIES += hosts/lua/libadapter.a
hosts_lua_libadapter_a_SOURCES = $(libheaptally_lua_a_SOURCES) hosts/lua/weak.h
hosts_lua_libadapter_a_CPPFLAGS = $(lua_cppflags) -DHTALLY_LUA_PRELOAD
hosts_lua_libadapter_a_CFLAGS = $(preload_cflags) -fno-plt

preloadexec_PROGRAMS += heaptally-lua.so
heaptally_lua_so_SOURCES = $(runtime_sources) hosts/lua/gates.c \
	hosts/lua/preload.c
heaptally_lua_so_CPPFLAGS = $(hosts_lua_libadapter_a_CPPFLAGS)
heaptally_lua_so_CFLAGS = $(preload_cflags)
heaptally_lua_so_LDFLAGS = $(preload_ldflags)
heaptally_lua_so_LDADD = hosts/lua/libadapter.a $(preload_ldadd)

pkgconfig_DATA += heaptally-lua.pc
CLEANFILES += heaptally-lua.pc
heaptally-lua.pc: hosts/lua/heaptally-lua.pc.in Makefile
	$(AM_V_GEN)sed -e 's|[@]VERSION@|$(VERSION)|' \
		-e 's|[@]LUA_PACKAGE@|$(LUA_PACKAGE)|' \
		$(srcdir)/hosts/lua/heaptally-lua.pc.in >$@
endif
