# Names, and their per-CPU counters.

library_sources += \
	purposes/counters.c purposes/counters.h \
	purposes/cpu.c purposes/cpu.h \
	purposes/names.c purposes/names.h \
	purposes/nest.c \
	purposes/sum.c purposes/sum.h
