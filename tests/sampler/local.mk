# The periodic sampler, and the wait-free contract.

library_tests += \
	tests/sampler/callbacks \
	tests/sampler/contract \
	tests/sampler/limits \
	tests/sampler/races \
	tests/sampler/ramp \
	tests/sampler/removals \
	tests/sampler/schedule \
	tests/sampler/signals

tests_sampler_limits_CPPFLAGS = $(delay_cppflags)
tests_sampler_limits_LDADD = tests/export/record/librecorder.a $(delay_ldadd)
tests_sampler_races_CPPFLAGS = $(delay_cppflags)
tests_sampler_races_LDADD = $(delay_ldadd)
tests_sampler_ramp_LDADD = tests/export/record/librecorder.a $(LDADD)

include tests/sampler/instance/local.mk
include tests/sampler/alloc/local.mk
include tests/sampler/census/local.mk
include tests/sampler/mappings/local.mk
include tests/sampler/pins/local.mk
include tests/sampler/walk/local.mk
