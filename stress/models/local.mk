# Models of the ring, callbacks and peaks, for spin.

TESTS += stress/models/check.sh
EXTRA_DIST += \
	stress/models/callbacks.pml \
	stress/models/check.sh \
	stress/models/fault.pml \
	stress/models/peaks.pml \
	stress/models/removals.pml \
	stress/models/ring.pml
