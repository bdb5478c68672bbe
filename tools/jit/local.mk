# Names for generated code, from a runtime's perf-PID.map.

tools_libcommand_a_SOURCES += \
	tools/jit/claims.c tools/jit/claims.h \
	tools/jit/dialects.c tools/jit/dialects.h \
	tools/jit/find.c tools/jit/find.h \
	tools/jit/lines.c tools/jit/lines.h \
	tools/jit/names.c tools/jit/names.h
