# The SQLite adapter, and the demo.

script_tests += tests/hosts/sqlite/demo.sh

if HAVE_SQLITE
program_tests += tests/hosts/sqlite/adapter
tests_hosts_sqlite_adapter_SOURCES = \
	tests/hosts/sqlite/adapter.c \
	tests/hosts/sqlite/common.h \
	tests/hosts/sqlite/heap.c \
	tests/hosts/sqlite/pages.c
tests_hosts_sqlite_adapter_CPPFLAGS = $(sqlite_cppflags)
tests_hosts_sqlite_adapter_LDADD = \
	tests/export/record/librecorder.a tests/lib/libtap.a $(sqlite_ldadd)
endif
