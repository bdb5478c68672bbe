# Several processes as one: who forked from whom, and their sums.

tools_libcommand_a_SOURCES += \
	tools/tree/merge.c tools/tree/merge.h \
	tools/tree/sizes.c tools/tree/sizes.h \
	tools/tree/tour.c tools/tree/tour.h \
	tools/tree/tree.c tools/tree/tree.h
