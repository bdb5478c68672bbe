# A base that knows nothing of heaps.

library_sources += \
	lib/clock.c lib/clock.h \
	lib/compiler.h \
	lib/delay.c lib/delay.h \
	lib/draft.c lib/draft.h \
	lib/error.c lib/error.h \
	lib/file.c lib/file.h \
	lib/hash.h \
	lib/intern.c lib/intern.h \
	lib/math.c lib/math.h \
	lib/probe.h \
	lib/proc.c lib/proc.h \
	lib/process.c lib/process.h \
	lib/region.c lib/region.h \
	lib/room.h \
	lib/sequence.h \
	lib/strings.c lib/strings.h \
	lib/text.c lib/text.h \
	lib/units.c lib/units.h \
	lib/vdso.c lib/vdso.h \
	lib/vm.c lib/vm.h

include lib/unwind/local.mk
