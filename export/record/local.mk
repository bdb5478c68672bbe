# Writing a recording.

library_sources += \
	export/record/census-store.c export/record/census-store.h \
	export/record/dir.c \
	export/record/host.c export/record/host.h \
	export/record/mailbox.c export/record/mailbox.h \
	export/record/record.c export/record/record.h \
	export/record/timeline.c export/record/timeline.h
