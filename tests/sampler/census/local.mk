# When a page census is taken.

script_tests += tests/sampler/census/disabled.sh
if PAGE_CENSUS
library_tests += \
	tests/sampler/census/collector \
	tests/sampler/census/turns \
	tests/sampler/census/when
endif

check_LIBRARIES += tests/sampler/census/libcommon.a
tests_sampler_census_libcommon_a_SOURCES = \
	tests/sampler/census/common.c tests/sampler/census/common.h
census_ldadd = tests/sampler/census/libcommon.a $(LDADD)

tests_sampler_census_collector_LDADD = tests/sampler/census/libcommon.a \
	tests/lib/libtap.a $(collector_ldadd)
tests_sampler_census_turns_LDADD = $(census_ldadd)
tests_sampler_census_when_LDADD = $(census_ldadd)
