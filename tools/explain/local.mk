# Findings in words, and the two commands that judge a recording.

tools_libcommand_a_SOURCES += \
	tools/explain/check.c \
	tools/explain/command.c \
	tools/explain/evidence.c tools/explain/evidence.h \
	tools/explain/fate.c \
	tools/explain/findings.c tools/explain/findings.h \
	tools/explain/gains.c tools/explain/gains.h \
	tools/explain/gaps.c \
	tools/explain/growers.c \
	tools/explain/growth.c tools/explain/growth.h \
	tools/explain/holder.c \
	tools/explain/parts.c \
	tools/explain/pins.c \
	tools/explain/processes.c \
	tools/explain/resident.c \
	tools/explain/series.c tools/explain/series.h \
	tools/explain/spikes.c \
	tools/explain/survivors.c tools/explain/survivors.h \
	tools/explain/unseen.c \
	tools/explain/usage.c tools/explain/usage.h \
	tools/explain/work.c
