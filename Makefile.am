# One non-recursive build. Each folder lists its own files in a local.mk.

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/include -I$(top_srcdir) \
	$(URCU_CFLAGS) $(CK_CFLAGS) $(CENSUS_CFLAGS) $(PROFILE_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wformat=2 $(WERROR)
ARFLAGS = cr

# What a program needs to use the archive.
library_ldadd = libheaptally.a $(URCU_LIBS) -ldl

bin_PROGRAMS =
noinst_PROGRAMS =
noinst_LIBRARIES =
check_PROGRAMS =
check_LIBRARIES =
EXTRA_PROGRAMS =
TESTS =
EXTRA_DIST = LICENSE
CLEANFILES = $(EXTRA_PROGRAMS)
pkgconfig_DATA =

# For scripts/lint. A folder that needs more than AM_CPPFLAGS appends here.
lint_cppflags = $(SQLITE_CFLAGS)

include library.mk
include packaging/local.mk
include hosts/local.mk
include tools/local.mk
include examples/local.mk
include tests/local.mk
include stress/local.mk
include contrib/local.mk
include docs/local.mk
include scripts/local.mk
