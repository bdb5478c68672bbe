# The preload for CPython. It takes only headers from it.

EXTRA_DIST += hosts/python/frames.c

if HAVE_PYTHON
lint_cppflags += $(PYTHON_CFLAGS)

preloadexec_PROGRAMS += heaptally-python.so
heaptally_python_so_SOURCES = $(malloc_sources) \
	hosts/python/arenas.c \
	hosts/python/blocks.c \
	hosts/python/census.c \
	hosts/python/collect.c \
	hosts/python/frames.h \
	hosts/python/host.c \
	hosts/python/life.c \
	hosts/python/pools.h \
	hosts/python/python.h \
	hosts/python/stack.c \
	hosts/python/types.c
heaptally_python_so_CFLAGS = $(preload_cflags) $(PYTHON_CFLAGS)
heaptally_python_so_LDFLAGS = $(preload_ldflags)
heaptally_python_so_LDADD = $(python_frames) $(preload_ldadd)
endif

# frames.c, once for each version. They are objects and not archives, since
# host.c has only weak references to them.
python_frames =
python_compile = $(AM_V_CC)$(CC) $(DEFS) -I. $(AM_CPPFLAGS) $(CPPFLAGS) \
	$(preload_cflags) $(CFLAGS) -c -o $@ $(srcdir)/hosts/python/frames.c
python_frames_inputs = hosts/python/frames.c hosts/python/frames.h \
	include/heaptally/walk.h hosts/python/$(am__dirstamp) Makefile
CLEANFILES += $(python_frames)

if HAVE_PYTHON11
python_frames += hosts/python/frames-11.o
hosts/python/frames-11.o: $(python_frames_inputs)
	$(python_compile) $(PYTHON11_CFLAGS)
endif

if HAVE_PYTHON12
python_frames += hosts/python/frames-12.o
hosts/python/frames-12.o: $(python_frames_inputs)
	$(python_compile) $(PYTHON12_CFLAGS)
endif

if HAVE_PYTHON13
python_frames += hosts/python/frames-13.o
hosts/python/frames-13.o: $(python_frames_inputs)
	$(python_compile) $(PYTHON13_CFLAGS)
endif

if HAVE_PYTHON14
python_frames += hosts/python/frames-14.o
hosts/python/frames-14.o: $(python_frames_inputs)
	$(python_compile) $(PYTHON14_CFLAGS)
endif
