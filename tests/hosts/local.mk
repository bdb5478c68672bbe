# Real hosts, each against its own figures.

script_tests += tests/hosts/public.sh

include tests/hosts/sqlite/local.mk
include tests/hosts/lua/local.mk
if BUILD_TOOLS
include tests/hosts/malloc/local.mk
include tests/hosts/boehm/local.mk
endif
