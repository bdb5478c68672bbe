EXTRA_DIST += stress/arm64

include stress/bench/local.mk
include stress/fuzz/local.mk
include stress/torture/local.mk
include stress/models/local.mk
include stress/step/local.mk
