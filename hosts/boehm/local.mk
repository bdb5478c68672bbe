# The preload for the Boehm collector. It takes only headers from libgc.

if HAVE_LIBGC
lint_cppflags += $(LIBGC_CFLAGS)

preloadexec_PROGRAMS += heaptally-boehm.so
heaptally_boehm_so_SOURCES = $(runtime_sources) \
	hosts/boehm/boehm.h \
	hosts/boehm/collect.c \
	hosts/boehm/guile.c hosts/boehm/guile.h \
	hosts/boehm/hooks.c \
	hosts/boehm/host.c \
	hosts/boehm/ledger.c \
	hosts/boehm/libgc.c hosts/boehm/libgc.h \
	hosts/boehm/pages.c \
	hosts/boehm/refill.c \
	hosts/boehm/samples.c \
	hosts/boehm/walk.c
heaptally_boehm_so_CFLAGS = $(preload_cflags) $(LIBGC_CFLAGS)
heaptally_boehm_so_LDFLAGS = $(preload_ldflags)
heaptally_boehm_so_LDADD = $(preload_ldadd)
endif
