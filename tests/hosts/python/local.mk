# The host for CPython. Each test runs on every interpreter that configure found.

script_tests += \
	tests/hosts/python/census.sh \
	tests/hosts/python/counts.sh \
	tests/hosts/python/guest.sh \
	tests/hosts/python/samples.sh \
	tests/hosts/python/suite.sh
EXTRA_DIST += \
	tests/hosts/python/holders.py \
	tests/hosts/python/pools.py \
	tests/hosts/python/python.bash
