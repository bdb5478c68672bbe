tools_libcommand_a_SOURCES += \
	tools/top/cells.c tools/top/cells.h \
	tools/top/findings-panel.c \
	tools/top/header.c \
	tools/top/hints.c tools/top/hints.h \
	tools/top/page.c tools/top/page.h \
	tools/top/panels.c tools/top/panels.h \
	tools/top/picker.c \
	tools/top/screen.c tools/top/screen.h \
	tools/top/spark.c tools/top/spark.h \
	tools/top/stacks-panel.c \
	tools/top/stacks.c tools/top/stacks.h \
	tools/top/terminal.c tools/top/terminal.h \
	tools/top/top.c \
	tools/top/view.c tools/top/view.h \
	tools/top/watch.c tools/top/watch.h
tool_ldadd += $(NCURSES_LIBS)
# Its other flags only select libc features, and _GNU_SOURCE has them all.
AM_CPPFLAGS += $(filter -I%,$(NCURSES_CFLAGS))
