# The archive, in layer order.

library_sources =
include include/local.mk
include lib/local.mk
include purposes/local.mk
include stats/local.mk
include export/local.mk
include sampler/local.mk

# -fno-plt: lazy binding would enter the dynamic linker on a wait-free path.
# Unrolled and vectorized by clang, our short loops would add 3 KB to every host.
library_cflags = $(AM_CFLAGS) -fPIC -fno-plt -fno-unroll-loops \
	-fno-tree-vectorize -fvisibility=hidden -DHTALLY_IN_ARCHIVE

lib_LIBRARIES = libheaptally.a
libheaptally_a_SOURCES = $(library_sources)
libheaptally_a_CFLAGS = $(library_cflags)

# The same with the hooks of lib/delay.h, for tests.
check_LIBRARIES += libheaptally-delay.a
libheaptally_delay_a_SOURCES = $(library_sources)
libheaptally_delay_a_CFLAGS = $(library_cflags) -DHTALLY_DELAY_HOOKS
