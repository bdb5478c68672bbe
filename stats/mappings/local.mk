# Who mapped what, and a reading of who has the RSS.

library_sources += \
	stats/mappings/headers.c stats/mappings/headers.h \
	stats/mappings/look.c stats/mappings/look.h \
	stats/mappings/paint.c stats/mappings/paint.h \
	stats/mappings/pagemap.c stats/mappings/pagemap.h \
	stats/mappings/sections.h \
	stats/mappings/smaps.c stats/mappings/smaps.h \
	stats/mappings/table.c stats/mappings/table.h
