# Allocation sampling.

library_sources += \
	sampler/alloc/alloc.c sampler/alloc/alloc.h \
	sampler/alloc/bias.c \
	sampler/alloc/budget.c sampler/alloc/budget.h \
	sampler/alloc/distance.c \
	sampler/alloc/fate.c \
	sampler/alloc/ffi.c \
	sampler/alloc/label.c \
	sampler/alloc/peak.c sampler/alloc/peak.h \
	sampler/alloc/picked.c \
	sampler/alloc/points.c \
	sampler/alloc/survivors.c \
	sampler/alloc/take.c \
	sampler/alloc/thin.c sampler/alloc/thin.h \
	sampler/alloc/trace.c \
	sampler/alloc/watch.c sampler/alloc/watch.h
