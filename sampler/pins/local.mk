# Address sampling: who pins an allocator's pages.

library_sources += \
	sampler/pins/add.c \
	sampler/pins/pins.c sampler/pins/pins.h \
	sampler/pins/refresh.c \
	sampler/pins/retry.c \
	sampler/pins/stack.c
