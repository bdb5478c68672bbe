# The calls of <heaptally/mappings.h>.

library_sources += \
	sampler/mappings/account.c \
	sampler/mappings/mappings.c sampler/mappings/mappings.h
