# heaptally export.

script_tests += \
	tests/tools/export/every.sh \
	tests/tools/export/formats.sh \
	tests/tools/export/tree.sh
