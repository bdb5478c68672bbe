# The malloc family: a part for other preloads (see part.h), and its own.

malloc_sources = $(preload_sources) \
	hosts/malloc/allocator.h \
	hosts/malloc/apart.c \
	hosts/malloc/bind.c \
	hosts/malloc/count.c \
	hosts/malloc/derived.c \
	hosts/malloc/family.c \
	hosts/malloc/host.c \
	hosts/malloc/maps.c \
	hosts/malloc/new.c \
	hosts/malloc/part.h \
	hosts/malloc/pins.c \
	hosts/malloc/thread.c

preloadexec_PROGRAMS += heaptally-malloc.so
heaptally_malloc_so_SOURCES = $(malloc_sources) hosts/malloc/preload.c
heaptally_malloc_so_CFLAGS = $(preload_cflags)
heaptally_malloc_so_LDFLAGS = $(preload_ldflags)
heaptally_malloc_so_LDADD = $(preload_ldadd)
