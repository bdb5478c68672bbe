# The SQLite adapter, and the demo that uses it.

EXTRA_DIST += hosts/sqlite/heaptally-sqlite.pc.in
sqlite_cppflags = $(AM_CPPFLAGS) -I$(top_srcdir)/hosts/sqlite $(SQLITE_CFLAGS)
sqlite_ldadd = libheaptally-sqlite.a $(library_ldadd) $(SQLITE_LIBS)
lint_cppflags += -I$(top_srcdir)/hosts/sqlite $(SQLITE_CFLAGS)

.PHONY: demo

if HAVE_SQLITE
lib_LIBRARIES += libheaptally-sqlite.a
libheaptally_sqlite_a_SOURCES = \
	hosts/sqlite/adapter.c hosts/sqlite/adapter.h \
	hosts/sqlite/heap.c \
	hosts/sqlite/pages.c
libheaptally_sqlite_a_CPPFLAGS = $(sqlite_cppflags)
libheaptally_sqlite_a_CFLAGS = $(library_cflags)
pkginclude_HEADERS += hosts/sqlite/heaptally/sqlite.h

# The adapter once more, with weak references to SQLite and a preload's cheaper
# thread-local storage.
noinst_LIBRARIES += hosts/sqlite/libadapter.a
hosts_sqlite_libadapter_a_SOURCES = hosts/sqlite/heap.c hosts/sqlite/pages.c \
	hosts/sqlite/weak.h
hosts_sqlite_libadapter_a_CPPFLAGS = $(sqlite_cppflags) -DHTALLY_SQLITE_PRELOAD
hosts_sqlite_libadapter_a_CFLAGS = $(preload_cflags)

preloadexec_PROGRAMS += heaptally-sqlite.so
heaptally_sqlite_so_SOURCES = $(runtime_sources) hosts/sqlite/preload.c
heaptally_sqlite_so_CPPFLAGS = $(hosts_sqlite_libadapter_a_CPPFLAGS)
heaptally_sqlite_so_CFLAGS = $(preload_cflags)
heaptally_sqlite_so_LDFLAGS = $(preload_ldflags)
heaptally_sqlite_so_LDADD = hosts/sqlite/libadapter.a $(preload_ldadd)

pkgconfig_DATA += heaptally-sqlite.pc
CLEANFILES += heaptally-sqlite.pc
heaptally-sqlite.pc: hosts/sqlite/heaptally-sqlite.pc.in Makefile
	$(AM_V_GEN)sed 's|[@]VERSION@|$(VERSION)|' \
		$(srcdir)/hosts/sqlite/heaptally-sqlite.pc.in >$@

noinst_PROGRAMS += sqlite-demo
sqlite_demo_SOURCES = \
	hosts/sqlite/demo/demo.h \
	hosts/sqlite/demo/load.c \
	hosts/sqlite/demo/main.c \
	hosts/sqlite/demo/script.c \
	hosts/sqlite/demo/view.c \
	hosts/sqlite/demo/workload.c
sqlite_demo_CPPFLAGS = $(sqlite_cppflags)
sqlite_demo_LDADD = $(sqlite_ldadd)

if BUILD_TOOLS
demo_tool = heaptally$(EXEEXT)
demo_options = -O record=demo.htr,sample-bytes=64K,interval=100ms
demo_report = ./$(demo_tool) report demo.htr -o demo.html && \
	printf '\nOpen the report of this run in a browser:\n%s\n' "$$PWD/demo.html"
CLEANFILES += demo.htr demo.html
else
demo_report = echo "No report: this build has --disable-tools."
endif

# The shell expands the names, so they may hold any character.
demo: sqlite-demo$(EXEEXT) $(demo_tool)
	@if test -n "$$DEMO_DB" && test -z "$$DEMO_SQL"; then \
		echo "DEMO_DB needs DEMO_SQL, the SQL to run on it" >&2; \
		exit 2; \
	fi; \
	rm -f demo.htr demo.html; \
	./sqlite-demo$(EXEEXT) $(demo_options) -- \
		$${DEMO_SQL:+"$$DEMO_SQL"} $${DEMO_DB:+"$$DEMO_DB"}
	@$(demo_report)
else
demo:
	@echo "The demo needs SQLite: install libsqlite3-dev," \
		"and run configure again." >&2; exit 1
endif
