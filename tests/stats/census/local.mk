# What census writers report.

if PAGE_CENSUS
library_tests += tests/stats/census/writers
endif
tests_stats_census_writers_LDADD = $(census_ldadd)
