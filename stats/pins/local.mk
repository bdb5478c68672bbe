# The objects in a sample of the address space.

library_sources += \
	stats/pins/format.h \
	stats/pins/resident.c stats/pins/resident.h \
	stats/pins/table.c stats/pins/table.h \
	stats/pins/windows.h
