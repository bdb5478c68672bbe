# Real hosts, each against its own figures.

script_tests += tests/hosts/public.sh

include tests/hosts/sqlite/local.mk
include tests/hosts/lua/local.mk
if BUILD_TOOLS
script_tests += tests/hosts/copies.sh tests/hosts/sqlite/guest.sh
include tests/hosts/malloc/local.mk
include tests/hosts/boehm/local.mk
include tests/hosts/python/local.mk
include tests/hosts/jvm/local.mk
endif
