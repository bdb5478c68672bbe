# The ring and log-file.

library_tests += tests/export/log-file tests/export/ring

include tests/export/record/local.mk
include tests/export/read/local.mk
include tests/export/format/local.mk
