# Names and counters.

library_tests += \
	tests/purposes/counters \
	tests/purposes/growth \
	tests/purposes/levels \
	tests/purposes/locals \
	tests/purposes/names \
	tests/purposes/nest \
	tests/purposes/sequences \
	tests/purposes/shards
script_tests += tests/purposes/no-rseq.sh

tests_purposes_growth_CPPFLAGS = $(delay_cppflags)
tests_purposes_growth_LDADD = tests/export/record/librecorder.a $(delay_ldadd)
tests_purposes_growth_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=strcmp

tests_purposes_nest_LDADD = tests/export/record/librecorder.a $(LDADD)
tests_purposes_levels_CPPFLAGS = $(delay_cppflags)
tests_purposes_levels_LDADD = tests/export/record/librecorder.a $(delay_ldadd)
tests_purposes_locals_LDADD = $(recorder_ldadd)
tests_purposes_shards_CPPFLAGS = $(delay_cppflags)
tests_purposes_shards_LDADD = tests/export/record/librecorder.a $(delay_ldadd)
