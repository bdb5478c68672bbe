# The periodic sampler and its callbacks.

library_sources += \
	sampler/callbacks.c sampler/callbacks.h \
	sampler/limits.c \
	sampler/period.h \
	sampler/poll.c \
	sampler/token.c sampler/token.h

include sampler/instance/local.mk
include sampler/alloc/local.mk
include sampler/census/local.mk
include sampler/mappings/local.mk
include sampler/pins/local.mk
