# heaptally top.

script_tests += \
	tests/tools/top/doubt.sh \
	tests/tools/top/plain.sh \
	tests/tools/top/top.sh
