# Several processes as one.

script_tests += \
	tests/tools/tree/nginx.sh \
	tests/tools/tree/postgres.sh \
	tests/tools/tree/sums.sh
check_PROGRAMS += tests/tools/tree/family
EXTRA_DIST += tests/tools/tree/tree.bash

tests_tools_tree_family_CFLAGS = $(AM_CFLAGS) -fno-builtin
tests_tools_tree_family_LDADD =
