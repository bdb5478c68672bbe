# heaptally pages.

program_tests += tests/tools/pages/coverage tests/tools/pages/model \
	tests/tools/pages/sweeps
if PAGE_CENSUS
program_tests += tests/tools/pages/immix
endif
script_tests += tests/tools/pages/census.sh tests/tools/pages/files.sh \
	tests/tools/pages/listed-again.sh tests/tools/pages/pins.sh
check_PROGRAMS += tests/tools/pages/host tests/tools/pages/pinner
EXTRA_DIST += tests/tools/pages/lib.bash

tests_tools_pages_coverage_LDADD = tests/lib/libtap.a $(tool_ldadd)
tests_tools_pages_immix_LDADD = tests/lib/libtap.a $(tool_ldadd)
tests_tools_pages_model_SOURCES = tests/tools/pages/model.c \
	tests/tools/pages/heap.c tests/tools/pages/heap.h
tests_tools_pages_model_LDADD = tests/lib/libtap.a $(tool_ldadd)
tests_tools_pages_pinner_CFLAGS = $(AM_CFLAGS) -fno-builtin -fno-optimize-sibling-calls
tests_tools_pages_pinner_LDADD =
tests_tools_pages_sweeps_SOURCES = tests/tools/pages/sweeps.c \
	tests/tools/pages/heap.c tests/tools/pages/heap.h
tests_tools_pages_sweeps_LDADD = tests/lib/libtap.a $(tool_ldadd)
# A benchmark helper, which `make check` builds too.
tests_tools_pages_generate_SOURCES = tests/tools/pages/generate.c \
	tests/tools/pages/heap.c tests/tools/pages/heap.h
tests_tools_pages_generate_LDADD =
