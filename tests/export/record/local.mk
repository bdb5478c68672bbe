# Writing a recording.

library_tests += \
	tests/export/record/exit \
	tests/export/record/files \
	tests/export/record/fork \
	tests/export/record/grows \
	tests/export/record/kills \
	tests/export/record/kin \
	tests/export/record/timeline
if PAGE_CENSUS
library_tests += tests/export/record/census-store
endif

check_LIBRARIES += tests/export/record/librecorder.a
tests_export_record_librecorder_a_SOURCES = \
	tests/export/record/scratch.c tests/export/record/scratch.h \
	tests/export/record/script.c tests/export/record/script.h
recorder_ldadd = tests/export/record/librecorder.a $(LDADD)

tests_export_record_census_store_CPPFLAGS = $(delay_cppflags)
tests_export_record_census_store_LDADD = tests/sampler/census/libcommon.a \
	$(delay_ldadd)
tests_export_record_exit_LDADD = $(recorder_ldadd)
tests_export_record_exit_LDFLAGS = $(AM_LDFLAGS) \
	-Wl,--wrap=getpid,--wrap=sched_yield
tests_export_record_files_LDADD = $(recorder_ldadd)
tests_export_record_fork_LDADD = $(recorder_ldadd)
tests_export_record_grows_LDADD = $(recorder_ldadd)
tests_export_record_grows_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=madvise
tests_export_record_kills_LDADD = $(recorder_ldadd) -lrt
tests_export_record_kin_LDADD = $(recorder_ldadd)
tests_export_record_timeline_LDADD = $(recorder_ldadd)
