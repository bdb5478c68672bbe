# The public headers.

pkginclude_HEADERS = \
	include/heaptally/ahead.h \
	include/heaptally/ahead-inline.h \
	include/heaptally/alloc.h \
	include/heaptally/alloc-inline.h \
	include/heaptally/base.h \
	include/heaptally/census.h \
	include/heaptally/control.h \
	include/heaptally/counters.h \
	include/heaptally/counters-inline.h \
	include/heaptally/export.h \
	include/heaptally/gc.h \
	include/heaptally/heaptally.h \
	include/heaptally/instance.h \
	include/heaptally/label.h \
	include/heaptally/layout.h \
	include/heaptally/limit.h \
	include/heaptally/local.h \
	include/heaptally/local-inline.h \
	include/heaptally/mappings.h \
	include/heaptally/picked.h \
	include/heaptally/pins.h \
	include/heaptally/pins-inline.h \
	include/heaptally/profile.h \
	include/heaptally/read.h \
	include/heaptally/recording.h \
	include/heaptally/sampled.h \
	include/heaptally/sampler.h \
	include/heaptally/snapshot-inline.h \
	include/heaptally/snapshot.h \
	include/heaptally/walk.h

# What they include under HTALLY_DISABLE.
disabledincludedir = $(pkgincludedir)/disabled
disabledinclude_HEADERS = \
	include/heaptally/disabled/ahead.h \
	include/heaptally/disabled/alloc.h \
	include/heaptally/disabled/census.h \
	include/heaptally/disabled/control.h \
	include/heaptally/disabled/counters.h \
	include/heaptally/disabled/export.h \
	include/heaptally/disabled/gc.h \
	include/heaptally/disabled/instance.h \
	include/heaptally/disabled/label.h \
	include/heaptally/disabled/layout.h \
	include/heaptally/disabled/limit.h \
	include/heaptally/disabled/local.h \
	include/heaptally/disabled/mappings.h \
	include/heaptally/disabled/picked.h \
	include/heaptally/disabled/pins.h \
	include/heaptally/disabled/profile.h \
	include/heaptally/disabled/read.h \
	include/heaptally/disabled/recording.h \
	include/heaptally/disabled/sampled.h \
	include/heaptally/disabled/sampler.h \
	include/heaptally/disabled/snapshot.h \
	include/heaptally/disabled/walk.h
