# The archive, in layer order.

pkginclude_HEADERS = \
	include/heaptally/alloc-inline.h \
	include/heaptally/alloc.h \
	include/heaptally/base.h \
	include/heaptally/census.h \
	include/heaptally/control.h \
	include/heaptally/counters-inline.h \
	include/heaptally/counters.h \
	include/heaptally/export.h \
	include/heaptally/gc.h \
	include/heaptally/heaptally.h \
	include/heaptally/instance.h \
	include/heaptally/profile.h \
	include/heaptally/read.h \
	include/heaptally/recording.h \
	include/heaptally/sampler.h \
	include/heaptally/snapshot.h

library_sources = \
	lib/clock.c lib/clock.h \
	lib/compiler.h \
	lib/delay.c lib/delay.h \
	lib/error.c lib/error.h \
	lib/file.c lib/file.h \
	lib/hash.h \
	lib/intern.c lib/intern.h \
	lib/math.c lib/math.h \
	lib/probe.h \
	lib/process.c lib/process.h \
	lib/region.c lib/region.h \
	lib/sequence.h \
	lib/strings.c lib/strings.h \
	lib/text.c lib/text.h \
	lib/units.c lib/units.h \
	lib/vdso.c lib/vdso.h \
	lib/vm.c lib/vm.h \
	purposes/counters.c purposes/counters.h \
	purposes/cpu.c purposes/cpu.h \
	purposes/names.c purposes/names.h \
	purposes/sum.c purposes/sum.h \
	stats/census.c stats/census.h \
	stats/events.c stats/events.h \
	stats/frames.c stats/frames.h \
	stats/gc.c stats/gc.h \
	stats/live.c stats/live.h \
	stats/profile.c stats/profile.h \
	stats/sites.c stats/sites.h \
	stats/snapshot.c stats/snapshot.h \
	stats/stacks.c stats/stacks.h \
	stats/stats.c stats/stats.h \
	stats/weight.c stats/weight.h \
	export/census-json.c \
	export/census-parse.c export/census-parse.h \
	export/census-store.c export/census-store.h \
	export/columns.h \
	export/escape.c export/escape.h \
	export/figures.c export/figures.h \
	export/format.c export/format.h \
	export/format-recording.c \
	export/host.c export/host.h \
	export/input.c export/input.h \
	export/json.c export/json.h \
	export/json-recording.c \
	export/load-census.c \
	export/load-counters.c \
	export/load-events.c \
	export/load-history.c \
	export/load-profile.c \
	export/log.c export/log.h \
	export/mailbox.c export/mailbox.h \
	export/mpl.c \
	export/perfetto.c \
	export/perfetto-gc.c \
	export/perfetto-packets.c export/perfetto.h \
	export/prometheus.c export/prometheus.h \
	export/prometheus-recording.c \
	export/protobuf.c export/protobuf.h \
	export/rcu.c export/rcu.h \
	export/reader.c export/reader.h \
	export/record.c export/record.h \
	export/record-dir.c \
	export/replay.c export/replay.h \
	export/request.c export/request.h \
	export/ring.c export/ring.h \
	export/text.c \
	export/timeline.c export/timeline.h \
	sampler/alloc.c sampler/alloc.h \
	sampler/alloc-fate.c \
	sampler/alloc-points.c \
	sampler/alloc-take.c \
	sampler/alloc-trace.c \
	sampler/budget.c sampler/budget.h \
	sampler/callbacks.c sampler/callbacks.h \
	sampler/capture.c \
	sampler/census-state.c sampler/census.h \
	sampler/control.c sampler/control.h \
	sampler/ffi.c \
	sampler/fork.c \
	sampler/gc.c \
	sampler/instance.c sampler/instance.h \
	sampler/options.c sampler/options.h \
	sampler/period.h \
	sampler/poll.c \
	sampler/read.c \
	sampler/set.c \
	sampler/take.c \
	sampler/token.c sampler/token.h \
	sampler/unwind-bytes.h \
	sampler/unwind-cache.h \
	sampler/unwind-cfi.c sampler/unwind-cfi.h \
	sampler/unwind-dwarf.c \
	sampler/unwind-fde.c \
	lib/unwind/frame.h \
	sampler/unwind-image.c sampler/unwind-image.h \
	sampler/unwind-modules.c sampler/unwind-modules.h \
	sampler/unwind-rule.c \
	sampler/unwind-stack.c sampler/unwind-stack.h \
	sampler/unwind-walk.h \
	sampler/unwind.c sampler/unwind.h

if PAGE_CENSUS
library_sources += stats/census-writer.c sampler/census.c sampler/census-turns.c
else
library_sources += sampler/census-off.c
endif

# -fno-plt: lazy binding would enter the dynamic linker on a wait-free path.
library_cflags = $(AM_CFLAGS) -fPIC -fno-plt -fvisibility=hidden

lib_LIBRARIES = libheaptally.a
libheaptally_a_SOURCES = $(library_sources)
libheaptally_a_CFLAGS = $(library_cflags)

# The same with the hooks of lib/delay.h, for tests.
check_LIBRARIES += libheaptally-delay.a
libheaptally_delay_a_SOURCES = $(library_sources)
libheaptally_delay_a_CFLAGS = $(library_cflags) -DHTALLY_DELAY_HOOKS
