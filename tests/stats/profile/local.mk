# The heap profile.

library_tests += tests/stats/profile/profile tests/stats/profile/races

tests_stats_profile_profile_LDADD = $(sampling_ldadd)
tests_stats_profile_races_LDADD = tests/sampler/alloc/libhost.a $(delay_ldadd) -lm
