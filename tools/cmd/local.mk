# The subcommands that are one file each.

tools_libcommand_a_SOURCES += \
	tools/cmd/cat.c \
	tools/cmd/clean.c \
	tools/cmd/diff.c \
	tools/cmd/list.c \
	tools/cmd/set.c
