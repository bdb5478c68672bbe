# Reading a recording, and requests through it.

library_tests += \
	tests/export/read/bad-files \
	tests/export/read/cover \
	tests/export/read/doubt \
	tests/export/read/live \
	tests/export/read/liveness
script_tests += tests/export/read/version-1.sh
check_PROGRAMS += \
	tests/export/read/version-1-check \
	tests/export/read/version-1-write
EXTRA_DIST += tests/export/read/version-1.htr.gz
if PAGE_CENSUS
library_tests += tests/export/read/requests
endif

tests_export_read_bad_files_LDADD = $(recorder_ldadd)
tests_export_read_cover_LDADD = $(recorder_ldadd)
tests_export_read_doubt_LDADD = $(recorder_ldadd)
tests_export_read_live_LDADD = $(recorder_ldadd)
tests_export_read_liveness_LDADD = $(recorder_ldadd)
tests_export_read_requests_LDADD = $(census_ldadd)
tests_export_read_version_1_check_LDADD = $(recorder_ldadd)
