# What the tests share, and the tests of lib/.

EXTRA_DIST += tests/lib/tap.sh

check_LIBRARIES += tests/lib/libtap.a
tests_lib_libtap_a_SOURCES = \
	tests/lib/child.c tests/lib/child.h \
	tests/lib/fixture.c tests/lib/fixture.h \
	tests/lib/mallocs.h \
	tests/lib/rng.h \
	tests/lib/stepping.c tests/lib/stepping.h \
	tests/lib/tap.c tests/lib/tap.h \
	tests/lib/threads.c tests/lib/threads.h

include tests/lib/unwind/local.mk
