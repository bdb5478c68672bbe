# Heap profiles with names: top holders, pprof, folded stacks and their diff.

tools_libcommand_a_SOURCES += \
	tools/profile/allocators.c tools/profile/allocators.def \
	tools/profile/allocators.h \
	tools/profile/changes.c tools/profile/changes.h \
	tools/profile/choices.c tools/profile/choices.h \
	tools/profile/command.c \
	tools/profile/compare.c tools/profile/compare.h \
	tools/profile/debuginfo.c tools/profile/debuginfo.h \
	tools/profile/demangle.c tools/profile/demangle.h \
	tools/profile/dynamic.c tools/profile/dynamic.h \
	tools/profile/exact.c tools/profile/exact.h \
	tools/profile/expand.c tools/profile/expand.h \
	tools/profile/folded.c tools/profile/folded.h \
	tools/profile/garbage.c tools/profile/garbage.h \
	tools/profile/frames.c tools/profile/frames.h \
	tools/profile/gzip.c tools/profile/gzip.h \
	tools/profile/heap.c tools/profile/heap.h \
	tools/profile/holders-print.c \
	tools/profile/holders.c tools/profile/holders.h \
	tools/profile/inherited.c tools/profile/inherited.h \
	tools/profile/live.c tools/profile/live.h \
	tools/profile/locate.c tools/profile/locate.h \
	tools/profile/nested.c tools/profile/nested.h \
	tools/profile/notes.c tools/profile/notes.h \
	tools/profile/object.c tools/profile/object.h \
	tools/profile/past.c tools/profile/past.h \
	tools/profile/pool.c tools/profile/pool.h \
	tools/profile/pprof.c \
	tools/profile/profile.c tools/profile/profile.h \
	tools/profile/qualify.c tools/profile/qualify.h \
	tools/profile/search.c tools/profile/search.h \
	tools/profile/slices.c tools/profile/slices.h \
	tools/profile/spans.c tools/profile/spans.h \
	tools/profile/symbols.c tools/profile/symbols.h \
	tools/profile/tails.c tools/profile/tails.h \
	tools/profile/who.c tools/profile/who.h \
	tools/profile/whole.h
tool_ldadd += $(PROFILE_LIBS) -liberty -lm
