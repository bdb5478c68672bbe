# A page census in memory.

library_sources += \
	stats/census/image.c stats/census/image.h

if PAGE_CENSUS
library_sources += stats/census/writer.c
endif
