# Allocation sampling.

library_sources += \
	sampler/alloc/alloc.c sampler/alloc/alloc.h \
	sampler/alloc/budget.c sampler/alloc/budget.h \
	sampler/alloc/fate.c \
	sampler/alloc/points.c \
	sampler/alloc/take.c \
	sampler/alloc/trace.c
