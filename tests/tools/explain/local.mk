# Findings, check, and the heap at a past moment, on programs with planted causes.

script_tests += \
	tests/tools/explain/causes.sh \
	tests/tools/explain/check.sh \
	tests/tools/explain/figures.sh \
	tests/tools/explain/times.sh
program_tests += tests/tools/explain/coverage
check_PROGRAMS += tests/tools/explain/planted tests/tools/explain/shapes
EXTRA_DIST += \
	tests/tools/explain/explain.bash \
	tests/tools/explain/level-version-1.htr.gz

tests_tools_explain_coverage_LDADD = tests/lib/libtap.a $(tool_ldadd)
tests_tools_explain_planted_CFLAGS = $(AM_CFLAGS) -fno-builtin -fno-optimize-sibling-calls
tests_tools_explain_planted_LDADD =
tests_tools_explain_shapes_CFLAGS = $(AM_CFLAGS) -fno-builtin
tests_tools_explain_shapes_LDADD =
