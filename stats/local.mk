# Snapshots, peaks and GC events.

library_sources += \
	stats/events.c stats/events.h \
	stats/gc.c stats/gc.h \
	stats/kinds.h \
	stats/lookup.c \
	stats/nests.c stats/nests.h \
	stats/peaks.c stats/peaks.h \
	stats/snapshot.c stats/snapshot.h \
	stats/stats.c stats/stats.h

include stats/profile/local.mk
include stats/census/local.mk
include stats/mappings/local.mk
include stats/pins/local.mk
