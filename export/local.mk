# The ring of snapshots, its read sections, and log-file.

library_sources += \
	export/log.c export/log.h \
	export/rcu.c export/rcu.h \
	export/ring.c export/ring.h

include export/record/local.mk
include export/read/local.mk
include export/format/local.mk
