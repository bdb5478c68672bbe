# The public headers.

pkginclude_HEADERS = \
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
	include/heaptally/layout.h \
	include/heaptally/profile.h \
	include/heaptally/read.h \
	include/heaptally/recording.h \
	include/heaptally/sampler.h \
	include/heaptally/snapshot-inline.h \
	include/heaptally/snapshot.h
