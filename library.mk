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

# Every host links these, and no count, poll or snapshot spends its time in
# them, so they are compiled for size.
library_small = $(library_set_up) lib/file lib/text purposes/rows \
	$(addprefix export/format/,escape mpl print text)
# These run no callback, and no thread is cancelled in them, so nothing unwinds
# through them. Their unwind tables go where only a debugger reads them.
library_set_up = $(addprefix lib/,clock error process region units vdso vm) \
	purposes/names stats/lookup stats/snapshot export/log \
	export/format/figures $(addprefix export/record/,dir host mailbox record) \
	sampler/token $(addprefix sampler/instance/,control events fork \
		instance log options parse parts peaks recording)
library_objects = $(foreach name,$(1),\
	$(dir $(name))libheaptally_a-$(notdir $(name)).$(OBJEXT))
$(call library_objects,$(library_small)): \
	private override CFLAGS := $(patsubst -O2,-Os,$(CFLAGS))
$(call library_objects,$(library_set_up)): \
	private library_cflags += -fno-asynchronous-unwind-tables -fno-unwind-tables

# The same with the hooks of lib/delay.h, for tests.
check_LIBRARIES += libheaptally-delay.a
libheaptally_delay_a_SOURCES = $(library_sources)
libheaptally_delay_a_CFLAGS = $(library_cflags) -DHTALLY_DELAY_HOOKS
