# Hosts to copy from. tests/examples and tests/docs run them all.

noinst_PROGRAMS += examples/start examples/callback
examples_start_SOURCES = examples/start.c
examples_start_LDADD = $(library_ldadd)
examples_callback_SOURCES = examples/callback.c
examples_callback_LDADD = $(library_ldadd)

# The subjects of the manual's walk-throughs, whose stacks it shows.
noinst_PROGRAMS += examples/leak examples/oom examples/pinned
examples_leak_SOURCES = examples/leak.c
examples_leak_CFLAGS = $(AM_CFLAGS) -g -fno-optimize-sibling-calls
examples_leak_LDADD =
examples_oom_SOURCES = examples/oom.c
examples_oom_CFLAGS = $(examples_leak_CFLAGS)
examples_oom_LDADD = $(library_ldadd)
examples_pinned_SOURCES = examples/pinned.c
examples_pinned_CFLAGS = $(examples_leak_CFLAGS)
examples_pinned_LDADD =
EXTRA_DIST += examples/fragment.scm

if HAVE_SQLITE
noinst_PROGRAMS += examples/sqlite
examples_sqlite_SOURCES = examples/sqlite.c
examples_sqlite_CPPFLAGS = $(sqlite_cppflags)
examples_sqlite_LDADD = $(sqlite_ldadd)
endif

# The collector and its workload, without main(), for tests and benchmarks.
collector_sources = \
	examples/collector/alloc.c \
	examples/collector/census.c \
	examples/collector/collect.c \
	examples/collector/gc.h \
	examples/collector/heap.h \
	examples/collector/limit.c \
	examples/collector/pool.c examples/collector/pool.h \
	examples/collector/workload.c examples/collector/workload.h \
	examples/collector/world.c
collector_ldadd = examples/collector/libcollector.a $(library_ldadd)

noinst_LIBRARIES += examples/collector/libcollector.a
examples_collector_libcollector_a_SOURCES = $(collector_sources)

noinst_PROGRAMS += examples/collector/collector
examples_collector_collector_SOURCES = examples/collector/main.c
examples_collector_collector_LDADD = $(collector_ldadd)

# The same with heaptally compiled out, and so with no library.
noinst_PROGRAMS += examples/collector/disabled
examples_collector_disabled_SOURCES = $(collector_sources) \
	examples/collector/main.c
examples_collector_disabled_CPPFLAGS = $(AM_CPPFLAGS) -DHTALLY_DISABLE
examples_collector_disabled_LDADD =

EXTRA_DIST += examples/README.md

include examples/recipes/local.mk
