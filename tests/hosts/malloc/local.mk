# The malloc preload.

script_tests += tests/hosts/malloc/binding.sh tests/hosts/malloc/counts.sh \
	tests/hosts/malloc/failures.sh tests/hosts/malloc/libc.sh \
	tests/hosts/malloc/pins.sh \
	tests/hosts/malloc/pins-redis.sh tests/hosts/malloc/quirks.sh \
	tests/hosts/malloc/stale.sh tests/hosts/malloc/threads.sh
EXTRA_DIST += tests/hosts/malloc/busy.c tests/hosts/malloc/objects.cc \
	tests/hosts/malloc/pinner.c tests/hosts/malloc/pool.c
