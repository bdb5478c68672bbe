# Set-up, options, fork, and the thin wrappers of the API.

library_sources += \
	sampler/instance/capture.c \
	sampler/instance/control.c sampler/instance/control.h \
	sampler/instance/deeds.c \
	sampler/instance/events.c \
	sampler/instance/ffi.c \
	sampler/instance/fork.c \
	sampler/instance/gc.c \
	sampler/instance/gc-kinds.c \
	sampler/instance/inherit.c \
	sampler/instance/grow.c sampler/instance/grow.h \
	sampler/instance/instance.c sampler/instance/instance.h \
	sampler/instance/layout.c \
	sampler/instance/local.c \
	sampler/instance/log.c \
	sampler/instance/maps.c sampler/instance/maps.h \
	sampler/instance/off.c \
	sampler/instance/options.c sampler/instance/options.h \
	sampler/instance/parse.c \
	sampler/instance/parts.c sampler/instance/parts.h \
	sampler/instance/peaks.c \
	sampler/instance/read.c \
	sampler/instance/recording.c \
	sampler/instance/room.c \
	sampler/instance/set.c \
	sampler/instance/snapshot.c \
	sampler/instance/strings.c
