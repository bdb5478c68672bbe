# The unwinder of native stacks.

library_sources += \
	lib/unwind/arch.h lib/unwind/arm64.h lib/unwind/x86-64.h \
	lib/unwind/bridge.c \
	lib/unwind/bytes.h \
	lib/unwind/cache.h \
	lib/unwind/cfi.c lib/unwind/cfi.h \
	lib/unwind/dwarf.c \
	lib/unwind/fde.c \
	lib/unwind/frame.h \
	lib/unwind/image.c lib/unwind/image.h \
	lib/unwind/mapped.c lib/unwind/mapped.h \
	lib/unwind/modules.c lib/unwind/modules.h \
	lib/unwind/rule.c \
	lib/unwind/stack.c lib/unwind/stack.h \
	lib/unwind/unwind.c lib/unwind/unwind.h \
	lib/unwind/walk.h
