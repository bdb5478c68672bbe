# Stacks that mix a walker's frames with native ones.

library_tests += tests/sampler/walk/mixed
tests_sampler_walk_mixed_LDADD = $(sampling_ldadd)
