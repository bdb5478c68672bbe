# The folders mirror the source. Every test prints TAP, and scripts find their
# files through these variables.

tap_driver = env AM_TAP_AWK='$(AWK)' $(SHELL) \
	$(top_srcdir)/build-aux/tap-driver.sh
TEST_EXTENSIONS = .sh
LOG_DRIVER = $(tap_driver)
SH_LOG_DRIVER = $(tap_driver)
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = export top_srcdir='$(abs_top_srcdir)' \
	top_builddir='$(abs_top_builddir)' CC='$(CC)' CXX='$(CXX)' \
	CFLAGS='$(CFLAGS)' LDFLAGS='$(LDFLAGS)' MAKE='$(MAKE)';

# A program is one file, linked with this, unless its folder says otherwise.
LDADD = tests/lib/libtap.a $(library_ldadd)
# For one that stops threads at the hooks of lib/delay.h.
delay_cppflags = $(AM_CPPFLAGS) -DHTALLY_DELAY_HOOKS
delay_ldadd = tests/lib/libtap.a libheaptally-delay.a $(URCU_LIBS) -ldl

# Programs that need only the library and a C compiler.
library_tests =
program_tests =
script_tests =
check_PROGRAMS += $(library_tests) $(program_tests)
TESTS += $(library_tests) $(program_tests) $(script_tests)
EXTRA_DIST += $(script_tests)

# With LOG_COMPILER set, they run under an emulator.
.PHONY: check-library
check-library:
	@$(MAKE) $(AM_MAKEFLAGS) check-TESTS check_LIBRARIES= \
		check_PROGRAMS='$(library_tests)' TESTS='$(library_tests)'

include tests/lib/local.mk
include tests/purposes/local.mk
include tests/stats/local.mk
include tests/export/local.mk
include tests/sampler/local.mk
include tests/hosts/local.mk
include tests/examples/local.mk
include tests/install/local.mk
include tests/scripts/local.mk
if BUILD_TOOLS
include tests/tools/local.mk
include tests/docs/local.mk
endif
