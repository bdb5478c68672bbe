# The preload for the JVM, which is its agent too.

if HAVE_JDK
lint_cppflags += $(JDK_CFLAGS)

preloadexec_PROGRAMS += heaptally-jvm.so
heaptally_jvm_so_SOURCES = $(malloc_sources) \
	hosts/preload/runtime.c hosts/preload/runtime.h \
	hosts/jvm/agent.c \
	hosts/jvm/direct.c \
	hosts/jvm/follow.c \
	hosts/jvm/gaps.c \
	hosts/jvm/heap.c \
	hosts/jvm/host.c \
	hosts/jvm/hotspot.c hosts/jvm/hotspot.h \
	hosts/jvm/jvm.h \
	hosts/jvm/names.c \
	hosts/jvm/pauses.c \
	hosts/jvm/pools.c \
	hosts/jvm/samples.c \
	hosts/jvm/stack.c \
	hosts/jvm/watch.c
heaptally_jvm_so_CFLAGS = $(preload_cflags) $(JDK_CFLAGS)
heaptally_jvm_so_LDFLAGS = $(preload_ldflags)
heaptally_jvm_so_LDADD = $(preload_ldadd)
endif
