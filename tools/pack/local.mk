# Packs: recordings and their names in one file. docs/pack-format.md has the format.

tools_libcommand_a_SOURCES += \
	tools/pack/bytes.c tools/pack/bytes.h \
	tools/pack/command.c \
	tools/pack/copy.c tools/pack/copy.h \
	tools/pack/file.c tools/pack/file.h \
	tools/pack/format.h \
	tools/pack/live.c tools/pack/live.h \
	tools/pack/member.c tools/pack/member.h \
	tools/pack/names.c tools/pack/names.h \
	tools/pack/naming.c tools/pack/naming.h \
	tools/pack/pipe.c tools/pack/pipe.h \
	tools/pack/sparse.c tools/pack/sparse.h \
	tools/pack/writer.c tools/pack/writer.h
