# heaptally export.

tools_libcommand_a_SOURCES += \
	tools/export/command.c \
	tools/export/format.c tools/export/format.h \
	tools/export/formats.def
