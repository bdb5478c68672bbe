# The small subcommands.

script_tests += \
	tests/tools/cmd/clean.sh \
	tests/tools/cmd/diff.sh \
	tests/tools/cmd/set.sh
