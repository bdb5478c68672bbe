# The preload for the malloc family.

preloadexec_PROGRAMS += heaptally-malloc.so
heaptally_malloc_so_SOURCES = $(preload_sources) \
	hosts/malloc/allocator.h \
	hosts/malloc/apart.c \
	hosts/malloc/bind.c \
	hosts/malloc/count.c \
	hosts/malloc/derived.c \
	hosts/malloc/family.c \
	hosts/malloc/host.c \
	hosts/malloc/maps.c \
	hosts/malloc/new.c \
	hosts/malloc/pins.c \
	hosts/malloc/thread.c
heaptally_malloc_so_CFLAGS = $(preload_cflags)
heaptally_malloc_so_LDFLAGS = $(preload_ldflags)
heaptally_malloc_so_LDADD = $(preload_ldadd)
