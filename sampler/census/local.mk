# When a page census is taken.

library_sources += sampler/census/census.h sampler/census/ffi.c

if PAGE_CENSUS
library_sources += sampler/census/census.c sampler/census/turns.c
else
library_sources += sampler/census/left-out.c
endif
