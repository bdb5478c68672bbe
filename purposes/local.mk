# Names, and their counters.

library_sources += \
	purposes/counters.c purposes/counters.h \
	purposes/cpu.c purposes/cpu.h \
	purposes/local.c purposes/local.h \
	purposes/names.c purposes/names.h \
	purposes/nest.c \
	purposes/rows.c \
	purposes/sum.c purposes/sum.h
