# heaptally top.

script_tests += \
	tests/tools/top/alike.sh \
	tests/tools/top/doubt.sh \
	tests/tools/top/findings.sh \
	tests/tools/top/plain.sh \
	tests/tools/top/scaled.sh \
	tests/tools/top/top.sh
check_PROGRAMS += tests/tools/top/host
EXTRA_DIST += tests/tools/top/stacks.bash
