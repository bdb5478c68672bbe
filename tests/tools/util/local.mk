# Output, rounding and names.

program_tests += tests/tools/util/parts
script_tests += tests/tools/util/output.sh
tests_tools_util_parts_LDADD = tests/lib/libtap.a $(tool_ldadd)
