# Adapters for real programs.

include hosts/preload/local.mk
include hosts/malloc/local.mk
include hosts/boehm/local.mk
include hosts/sqlite/local.mk
include hosts/lua/local.mk
include hosts/python/local.mk
include hosts/jvm/local.mk
