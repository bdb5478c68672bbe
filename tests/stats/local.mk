# Snapshots, peaks, GC events and probes.

library_tests += \
	tests/stats/gc \
	tests/stats/gc-nested \
	tests/stats/gc-peaks \
	tests/stats/model \
	tests/stats/peaks
script_tests += tests/stats/probes.sh
check_PROGRAMS += tests/stats/probe-host

tests_stats_gc_CPPFLAGS = $(delay_cppflags)
tests_stats_gc_LDADD = tests/export/record/librecorder.a $(delay_ldadd)
tests_stats_gc_nested_LDADD = tests/export/record/librecorder.a $(LDADD)
tests_stats_gc_peaks_LDFLAGS = $(AM_LDFLAGS) \
	-Wl,--wrap=htally_stats_refresh_all
tests_stats_peaks_CPPFLAGS = $(delay_cppflags)
tests_stats_peaks_LDADD = tests/export/record/librecorder.a $(delay_ldadd)

include tests/stats/profile/local.mk
include tests/stats/census/local.mk
