# The heap profile: stacks, sites and live samples.

library_sources += \
	stats/profile/failures.h \
	stats/profile/frames.c stats/profile/frames.h \
	stats/profile/labels.c stats/profile/labels.h \
	stats/profile/live.c stats/profile/live.h \
	stats/profile/moments.c stats/profile/moments.h \
	stats/profile/profile.c stats/profile/profile.h \
	stats/profile/retype.c \
	stats/profile/sites.c stats/profile/sites.h \
	stats/profile/slices.c stats/profile/slices.h \
	stats/profile/spares.c stats/profile/spares.h \
	stats/profile/stacks.c stats/profile/stacks.h \
	stats/profile/survivors.c stats/profile/survivors.h \
	stats/profile/weight.c stats/profile/weight.h
