# The base of the preloads. Each is built as a program, heaptally-HOST.so, beside
# the command, and is installed in $(pkglibdir).

preloadexecdir = $(pkglibdir)
preloadexec_PROGRAMS =

launch_sources = \
	hosts/preload/gauges.c \
	hosts/preload/launch.c hosts/preload/launch.h \
	hosts/preload/obstacle.c \
	hosts/preload/place.c \
	hosts/preload/ration.c

# Exceptions pass through, and the other TLS models may call malloc.
preload_cflags = $(library_cflags) -fasynchronous-unwind-tables \
	-ftls-model=initial-exec

noinst_LIBRARIES += hosts/preload/libbase.a
hosts_preload_libbase_a_SOURCES = $(launch_sources) \
	hosts/preload/account.c \
	hosts/preload/aside.c \
	hosts/preload/ask.c \
	hosts/preload/environment.c \
	hosts/preload/file.c \
	hosts/preload/filter.c \
	hosts/preload/filter.h \
	hosts/preload/imports.c \
	hosts/preload/internal.h \
	hosts/preload/local.c \
	hosts/preload/mappings.c \
	hosts/preload/memory.c \
	hosts/preload/module.c \
	hosts/preload/module.h \
	hosts/preload/plan.c \
	hosts/preload/preload.h \
	hosts/preload/room.c \
	hosts/preload/sandbox.c \
	hosts/preload/stack.c \
	hosts/preload/start.c \
	hosts/preload/title.c
hosts_preload_libbase_a_CFLAGS = $(preload_cflags)

# What comes from an archive is hidden, so wrappers can't be in one.
preload_sources = hosts/preload/deeds.c hosts/preload/exec.c \
	hosts/preload/kernel.c hosts/preload/names.c hosts/preload/shell.c
runtime_sources = $(preload_sources) \
	hosts/preload/runtime.c hosts/preload/runtime.h
preload_ldflags = -shared -Wl,--exclude-libs,ALL,--as-needed \
	-Wl,-z,now,-z,relro,-z,nodelete,-u,preload_start
preload_ldadd = hosts/preload/libbase.a $(library_ldadd)
