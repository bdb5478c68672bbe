# heaptally run.

script_tests += \
	tests/tools/run/alike.sh \
	tests/tools/run/children.sh \
	tests/tools/run/disk.sh \
	tests/tools/run/descriptors.sh \
	tests/tools/run/forks.sh \
	tests/tools/run/gauges.sh \
	tests/tools/run/hints.sh \
	tests/tools/run/history.sh \
	tests/tools/run/installed.sh \
	tests/tools/run/labels.sh \
	tests/tools/run/late.sh \
	tests/tools/run/locked.sh \
	tests/tools/run/mapped.sh \
	tests/tools/run/process.sh \
	tests/tools/run/programs.sh \
	tests/tools/run/sandbox.sh \
	tests/tools/run/refusals.sh \
	tests/tools/run/trim.sh \
	tests/tools/run/users.sh
check_PROGRAMS += tests/tools/run/kin
check_PROGRAMS += tests/tools/run/probe
check_PROGRAMS += tests/tools/run/subject tests/tools/run/threads
check_PROGRAMS += tests/tools/run/brood
tests_tools_run_brood_LDADD =
EXTRA_DIST += tests/tools/run/confine.c
EXTRA_DIST += tests/tools/run/forks.c
EXTRA_DIST += tests/tools/run/run.bash

tests_tools_run_kin_CFLAGS = $(AM_CFLAGS) -fno-builtin
tests_tools_run_kin_LDADD =
tests_tools_run_probe_CFLAGS = $(AM_CFLAGS) -fno-builtin
tests_tools_run_probe_LDADD =
tests_tools_run_subject_CFLAGS = $(AM_CFLAGS) -fno-builtin
tests_tools_run_subject_LDADD =
tests_tools_run_threads_CFLAGS = $(AM_CFLAGS) -fno-builtin
tests_tools_run_threads_LDADD =
