# heaptally run. It shares the files that launch a program with the preloads.

tools_libcommand_a_SOURCES += $(launch_sources) \
	tools/run/desk.c \
	tools/run/disk.c \
	tools/run/hint.c \
	tools/run/hosts.def \
	tools/run/linked.c tools/run/linked.h \
	tools/run/locate.c \
	tools/run/outside.c \
	tools/run/quote.c \
	tools/run/record.c \
	tools/run/run.c tools/run/run.h \
	tools/run/shrink.c tools/run/shrink.h \
	tools/run/summary.c \
	tools/run/summary-tree.c \
	tools/run/supervise.c \
	tools/run/tree.c \
	tools/run/trim.c
AM_CPPFLAGS += -DRUN_BINDIR='"$(bindir)"' -DRUN_PRELOADDIR='"$(pkglibdir)"'

# The minor versions of CPython that its host is built for.
if HAVE_PYTHON11
AM_CPPFLAGS += -DRUN_PYTHON11
endif
if HAVE_PYTHON12
AM_CPPFLAGS += -DRUN_PYTHON12
endif
if HAVE_PYTHON13
AM_CPPFLAGS += -DRUN_PYTHON13
endif
if HAVE_PYTHON14
AM_CPPFLAGS += -DRUN_PYTHON14
endif
