# Finding and opening recordings and hosts.

tools_libcommand_a_SOURCES += \
	tools/target/find.c tools/target/find.h \
	tools/target/names.h \
	tools/target/packed.c tools/target/packed.h \
	tools/target/proc.c tools/target/proc.h \
	tools/target/rows.c tools/target/rows.h \
	tools/target/set.c tools/target/set.h \
	tools/target/side.c tools/target/side.h \
	tools/target/target.c tools/target/target.h
