# Reading a recording, and sending requests through it.

library_sources += \
	export/read/census-parse.c export/read/census-parse.h \
	export/read/cover.c \
	export/read/input.c export/read/input.h \
	export/read/load-census.c \
	export/read/load-counters.c \
	export/read/load-events.c \
	export/read/load-history.c \
	export/read/load-kinds.c \
	export/read/load-labels.c \
	export/read/load-mappings.c export/read/mappings.h \
	export/read/load-moments.c \
	export/read/load-outers.c \
	export/read/load-pins.c \
	export/read/load-profile.c \
	export/read/load-sites.c \
	export/read/load-survivors.c \
	export/read/pins.c export/read/pins.h \
	export/read/pins-table.h \
	export/read/profile.c export/read/profile.h \
	export/read/reader.c export/read/reader.h \
	export/read/replay.c export/read/replay.h \
	export/read/request.c export/read/request.h
