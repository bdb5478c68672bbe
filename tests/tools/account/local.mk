# Mappings, and the account of RSS.

script_tests += \
	tests/tools/account/mappings.sh \
	tests/tools/account/parts.sh \
	tests/tools/account/servers.sh
check_PROGRAMS += tests/tools/account/heaps tests/tools/account/mapper
EXTRA_DIST += tests/tools/account/account.bash

tests_tools_account_heaps_CFLAGS = $(AM_CFLAGS) -fno-builtin
tests_tools_account_heaps_LDADD =
tests_tools_account_mapper_CFLAGS = $(AM_CFLAGS) -fno-builtin -fno-optimize-sibling-calls
tests_tools_account_mapper_LDADD =
