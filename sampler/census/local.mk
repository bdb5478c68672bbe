# When a page census is taken.

library_sources += \
	sampler/census/census.h \
	sampler/census/state.c

if PAGE_CENSUS
library_sources += sampler/census/census.c sampler/census/turns.c
else
library_sources += sampler/census/off.c
endif
