# bootstrap, and CI's own scripts.

script_tests += \
	tests/scripts/bootstrap.sh \
	tests/scripts/checks.sh \
	tests/scripts/headers.sh \
	tests/scripts/layers.sh \
	tests/scripts/packages.sh
EXTRA_DIST += tests/scripts/mock.bash
