# What subcommands share: options, messages, output and tables.

tools_libcommand_a_SOURCES += \
	tools/util/cli.c tools/util/cli.h \
	tools/util/human.c tools/util/human.h \
	tools/util/map.c tools/util/map.h \
	tools/util/output.c tools/util/output.h \
	tools/util/stray.c tools/util/stray.h \
	tools/util/table.c tools/util/table.h
