# The heap profile.

library_tests += tests/stats/profile/moments tests/stats/profile/profile \
	tests/stats/profile/races tests/stats/profile/spares
EXTRA_DIST += tests/stats/profile/scene.h

scene_ldadd = tests/sampler/alloc/libhost.a $(delay_ldadd) -lm
tests_stats_profile_moments_LDADD = $(scene_ldadd)
tests_stats_profile_profile_LDADD = $(sampling_ldadd)
tests_stats_profile_races_LDADD = $(scene_ldadd)
tests_stats_profile_spares_LDADD = $(scene_ldadd)
