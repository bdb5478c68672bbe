# The unwinder. The scripts build some of its tests in further ways.

library_tests += \
	tests/lib/unwind/bridges \
	tests/lib/unwind/damage \
	tests/lib/unwind/frames \
	tests/lib/unwind/races \
	tests/lib/unwind/rules \
	tests/lib/unwind/signals
program_tests += tests/lib/unwind/deadlock
script_tests += \
	tests/lib/unwind/compilers.sh \
	tests/lib/unwind/fallbacks.sh \
	tests/lib/unwind/unload.sh
EXTRA_DIST += \
	tests/lib/unwind/build.bash \
	tests/lib/unwind/find-object.c \
	tests/lib/unwind/plugin.c \
	tests/lib/unwind/unload.c

check_LIBRARIES += tests/lib/unwind/librig.a
tests_lib_unwind_librig_a_SOURCES = \
	tests/lib/unwind/rig.c tests/lib/unwind/rig.h \
	tests/lib/unwind/shapes.c tests/lib/unwind/shapes.h
# oracle_ldadd is for what libgcc needs on another libc.
unwind_ldadd = tests/lib/unwind/librig.a $(LDADD) $(oracle_ldadd)

tests_lib_unwind_deadlock_SOURCES = tests/lib/unwind/deadlock.cc
tests_lib_unwind_deadlock_CXXFLAGS = -pthread -Wall -Wextra $(WERROR)
tests_lib_unwind_bridges_LDADD = $(unwind_ldadd)
tests_lib_unwind_damage_LDADD = $(unwind_ldadd)
tests_lib_unwind_frames_LDADD = $(unwind_ldadd)
tests_lib_unwind_races_LDADD = $(unwind_ldadd)
tests_lib_unwind_signals_LDADD = $(unwind_ldadd)
