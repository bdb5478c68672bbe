# Names for generated code.

script_tests += \
	tests/tools/jit/finding.sh \
	tests/tools/jit/lines.sh \
	tests/tools/jit/node.sh \
	tests/tools/jit/packs.sh
check_PROGRAMS += tests/tools/jit/generator
tests_tools_jit_generator_LDADD =
EXTRA_DIST += tests/tools/jit/jit.bash
