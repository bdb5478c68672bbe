# Allocation sampling.

library_tests += \
	tests/sampler/alloc/ahead \
	tests/sampler/alloc/estimates \
	tests/sampler/alloc/labels \
	tests/sampler/alloc/picked \
	tests/sampler/alloc/resize \
	tests/sampler/alloc/retype \
	tests/sampler/alloc/stacks \
	tests/sampler/alloc/streams \
	tests/sampler/alloc/survivors \
	tests/sampler/alloc/thinning \
	tests/sampler/alloc/watch

check_LIBRARIES += tests/sampler/alloc/libhost.a
tests_sampler_alloc_libhost_a_SOURCES = \
	tests/sampler/alloc/host.c tests/sampler/alloc/host.h
sampling_ldadd = tests/sampler/alloc/libhost.a $(LDADD) -lm

tests_sampler_alloc_ahead_LDADD = $(sampling_ldadd)
tests_sampler_alloc_estimates_LDADD = $(sampling_ldadd)
tests_sampler_alloc_labels_LDADD = $(sampling_ldadd)
tests_sampler_alloc_picked_LDADD = $(sampling_ldadd)
tests_sampler_alloc_resize_LDADD = $(sampling_ldadd)
tests_sampler_alloc_retype_LDADD = $(scene_ldadd)
tests_sampler_alloc_stacks_SOURCES = \
	tests/sampler/alloc/stacks.c tests/sampler/alloc/ffi.c
tests_sampler_alloc_stacks_LDADD = $(sampling_ldadd)
tests_sampler_alloc_streams_LDADD = $(sampling_ldadd)
tests_sampler_alloc_survivors_LDADD = $(scene_ldadd)
tests_sampler_alloc_thinning_LDADD = $(sampling_ldadd)
tests_sampler_alloc_watch_LDADD = $(sampling_ldadd)
